! SPDX-License-Identifier: GPL-2.0
! libnumachip's markers. A .mod file suits only one compiler, so compile this with the program:
!
!   gfortran numachip.f90 solver.f90 -lnumachip
module numachip
  use, intrinsic :: iso_c_binding, only: c_char, c_null_char
  implicit none
  private
  public :: numachip_begin, numachip_end

  interface
    subroutine marker_begin(name) bind(c, name="numachip_marker_begin")
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine marker_begin

    subroutine marker_end(name) bind(c, name="numachip_marker_end")
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine marker_end
  end interface

contains

  ! Enter a region on the calling thread's chip. Blanks at the end of the name do not count.
  subroutine numachip_begin(name)
    character(*), intent(in) :: name

    call marker_begin(trim(name)//c_null_char)
  end subroutine numachip_begin

  ! Leave it, in the same thread.
  subroutine numachip_end(name)
    character(*), intent(in) :: name

    call marker_end(trim(name)//c_null_char)
  end subroutine numachip_end

end module numachip
