! Running sums along the second dimension, with the loops in C's order.
module grid
  implicit none
  integer, parameter :: n = 256, steps = 2
  real(8) :: field(n, n)
end module

program sweep
  use grid
  implicit none
  integer :: i, j, step
  field = 1
  do step = 1, steps
    do i = 1, n
      do j = 2, n
        field(i, j) = field(i, j) + 0.5d0 * field(i, j - 1)
      end do
    end do
  end do
  print *, field(n / 2, n / 3)
end program
