! As shapes.c.
module fields
  implicit none
  integer :: nest(259, 256), edge(16, 256), tested(65536), labelled(65536), whole(65536)
  integer, volatile :: rows = 256, columns = 259, count = 65536, sink
contains
  subroutine sweep(height, width, n)
    integer, intent(in) :: height, width, n
    integer :: i, j, total
    total = 0
    outer: do j = 1, height ! edge
      total = ieor(total, edge(1, j))
      do i = 1, width ! nest
        total = total + nest(i, j)
      end do
    end do outer
    i = 1
    do while (i <= n) ! tested
      total = total + tested(i)
      i = i + 1
    enddo
    do 10 i = 1, n ! labelled
      total = total + labelled(i)
10  continue
    sink = total + sum(whole(1:n)) ! whole
  end subroutine
end module

program shapes
  use fields
  call sweep(rows, columns, count)
end program
