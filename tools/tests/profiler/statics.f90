! SPDX-License-Identifier: GPL-2.0
! Prints where its variables are, and what they are, as statics.c does.
module counts
  type slot
    integer(8) :: misses, hits
  end type
  integer, parameter :: first_line = __LINE__ + 1
  type(slot) :: slots(5)
  real(8) :: grid(4, -1:7)
end module

program statics
  use counts
  integer, parameter :: common_line = __LINE__ + 2
  integer(8) :: sent, received
  common /stats/ sent, received
  character(*), parameter :: form = '(a, 2(1x, z0), 1x, i0, 1x, a, 1x, i0, 1x, a)'

  print form, 'data', loc(slots(3)%hits), loc(slots), sizeof(slots), 'slots -', first_line, '(3)%hits'
  print form, 'data', loc(grid(2, 5)), loc(grid), sizeof(grid), 'grid -', first_line + 1, '(2,5)'
  print form, 'data', loc(received), loc(sent), 16, 'stats -', common_line, '%received'
end program
