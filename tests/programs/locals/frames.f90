subroutine fill(values, count)
  integer :: count, i
  integer :: values(count)
  do i = 1, count
    values(i) = i
  end do
end subroutine

subroutine work()
  integer :: scratch(40, 50)
  call fill(scratch, 2000)
end subroutine

program frames
  call work()
  call work()
end program
