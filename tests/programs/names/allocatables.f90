module grid
  implicit none
  type field
    integer :: level
    real(8), allocatable :: cells(:)
  end type
  real(4), allocatable :: heights(:)
contains
  subroutine prepare(f, n)
    type(field), intent(inout) :: f
    integer, intent(in) :: n
    real(8) :: scratch(n)
    allocate(f%cells(n))
    allocate(heights(3 * n))
    call random_number(scratch)
    f%cells = scratch
    heights = 2
  end subroutine
end module

program allocatables
  use grid
  implicit none
  real(8), allocatable :: a(:), b(:), c(:, :)
  type(field) :: wind
  integer :: n
  n = 1000 + command_argument_count()
  allocate(a(n), b(2 * n), &
           c(n, 3))
  call prepare(wind, n / 2)
  call random_number(a)
  call random_number(b)
  call random_number(c)
  call random_number(wind%cells)
  if (sum(a) + sum(b) + sum(c) + sum(wind%cells) + sum(heights) < 0) stop 1
end program
