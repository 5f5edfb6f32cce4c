! Updates two components of a derived type. With -cpp, -DEDITED splits off the others.
program cells
  implicit none
#ifndef SCALE
#define SCALE 1
#endif
#ifdef EDITED
  type cell
    real(8) :: density, flux
  end type
#else
  type cell
    real(8) :: density, history(2, 3), flux
    integer :: region, owner
#ifdef NOTES
    real, allocatable :: notes(:)
#endif
  end type
#endif
  type(cell), allocatable :: grid(:)
  integer :: step, i

  allocate(grid(20000 * SCALE))
  do i = 1, size(grid)
    grid(i)%density = 0
    grid(i)%flux = i
  end do
  do step = 1, 30
    do i = 2, size(grid)
      grid(i)%density = grid(i - 1)%density + grid(i)%flux
    end do
  end do
  print *, grid(size(grid))%density
end program
