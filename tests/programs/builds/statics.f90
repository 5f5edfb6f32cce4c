! Each array is written once in every element.
module grid
  real(8), volatile :: stat(20, 30)
end module

subroutine advance()
  real, volatile :: pressure(100), density(200), unnamed(50)
  integer, volatile, save :: history(70)
  common /state/ pressure, density
  common unnamed
  integer :: i
  do i = 1, 200 ! the loop
    density(i) = i
    if (i <= 100) pressure(i) = i
    if (i <= 70) history(i) = i
    if (i <= 50) unnamed(i) = i
  end do
end subroutine

program statics
  use grid
  integer :: i
  do i = 0, 599
    stat(mod(i, 20) + 1, i / 20 + 1) = i
  end do
  call advance()
end program
