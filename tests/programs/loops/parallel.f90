subroutine fill()
  integer, volatile, save :: filled(5000)
  integer :: i
  !$omp parallel do
  do i = 1, 5000 ! filled
    filled(i) = i
  end do
end subroutine

program parallel
  integer, volatile, save :: direct(3000)
  integer :: i
  call fill()
  !$omp parallel do
  do i = 1, 3000 ! direct
    direct(i) = i
  end do
end program
