! The same wait as in calls.c, through the module that BINDINGS names.
program calls
  use BINDINGS
  use iso_c_binding
  implicit none
  interface
    subroutine caller_start() bind(c)
    end subroutine
    subroutine caller_finalize() bind(c)
    end subroutine
    subroutine caller_refine(ms) bind(c)
      import
      integer(c_int), value :: ms
    end subroutine
    subroutine caller_note_barrier(rank, seconds) bind(c)
      import
      integer(c_int), value :: rank
      real(c_double), value :: seconds
    end subroutine
  end interface
  integer :: rank, error, i
  double precision :: start, values(4)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call caller_start()
  call caller_refine(400 * rank)
  start = MPI_Wtime()
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call caller_note_barrier(rank, MPI_Wtime() - start)
  values = 1
  do i = 1, 5
    call MPI_Allreduce(MPI_IN_PLACE, values, 4, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  if (nint(values(4)) /= 32) stop 9
  call caller_finalize()
  call MPI_Finalize(error)
end program
