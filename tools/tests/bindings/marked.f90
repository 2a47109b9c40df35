! SPDX-License-Identifier: GPL-2.0
! See marked.c.
program marked
  use numachip, only: numachip_begin, numachip_end
  implicit none
  character(200) :: word
  integer :: i

  do i = 1, command_argument_count()
    call get_command_argument(i, word)
    select case (word(1:1))
    case ('+')
      call numachip_begin(word(2:))
    case ('-')
      call numachip_end(word(2:))
    case default
      call execute_command_line(word(2:))
    end select
  end do
end program marked
