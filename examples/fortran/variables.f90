! Registers a module's variables as device, managed and host-resident, and runs a kernel that uses all three.
! Usage: cp-fortran step.cu

module model
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: n = 8
  real(c_double), target :: factor = 3                ! Device: this is only its key, and a staging place.
  type(c_ptr), target :: field_storage = c_null_ptr   ! Managed: libcp fills the pointer.
  real(c_double), pointer :: field(:)
  integer(c_int), target :: visits(n) = 10            ! Host-resident: kernels use this very storage.
end module

program variables
  use cp
  use model
  implicit none
  character(len=4096) :: argument
  character(len=:), allocatable, target :: path
  type(c_ptr) :: image, list, context, queue, built, kernel, variable
  type(c_ptr), pointer :: devices(:)
  type(c_ptr), target :: arguments(1)
  real(c_double), target :: shift = 0.5
  integer(c_int32_t) :: count, i

  if (command_argument_count() /= 1) error stop "usage: cp-fortran step.cu"
  call get_command_argument(1, argument)
  path = trim(argument) // c_null_char

  ! This much needs no driver, so a compiler can do it before the main program starts.
  call check(cpImageCreate(cp_image_desc_t(path=c_loc(path)), image))
  call register("factor", CP_VARIABLE_KIND_DEVICE, c_loc(factor), c_sizeof(factor))
  call register("field", CP_VARIABLE_KIND_MANAGED, c_loc(field_storage), n * c_sizeof(factor))
  call register("visits", CP_VARIABLE_KIND_HOST, c_loc(visits), c_sizeof(visits))

  call check(cpListDevices(count, list))
  call c_f_pointer(list, devices, [count])
  call check(cpContextCreate(1, devices, context))
  call check(cpImageInitManaged(image, context))
  call c_f_pointer(field_storage, field, [n])
  field = [(i, i = 1, n)]

  call check(cpProgramCreate(context, 1, [image], built))
  call check(cpProgramBuild(built, 0))
  call check(cpProgramGetKernel(built, "step" // c_null_char, kernel))
  call check(cpProgramGetVariableAt(built, c_loc(factor), variable))

  call check(cpQueueCreate(context, queue=queue))
  call check(cpEnqueueWriteVariable(queue, variable, 0_c_size_t, c_loc(factor), c_sizeof(factor)))
  arguments(1) = c_loc(shift)
  call check(cpEnqueueLaunch(queue, kernel, cp_launch_desc_t(grid=cp_dim3_t(1, 1, 1), block=cp_dim3_t(n, 1, 1), &
                                                             argument_count=1, arguments=c_loc(arguments))))
  call check(cpQueueWait(queue))

  print "(a, 8f6.1)", "field: ", field
  print "(a, 8i6)", "visits:", visits
  if (any(field /= [(3 * i + 0.5, i = 1, n)]) .or. any(visits /= 11)) error stop "wrong result"

  call check(cpQueueRelease(queue))
  call check(cpVariableRelease(variable))
  call check(cpKernelRelease(kernel))
  call check(cpProgramRelease(built))
  call check(cpImageRelease(image))
  call check(cpContextRelease(context))
  deallocate(path)

contains

  subroutine register(name, kind, address, size)
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(in) :: kind
    type(c_ptr), intent(in) :: address
    integer(c_size_t), intent(in) :: size
    character(len=len(name) + 1), target :: terminated
    terminated = name // c_null_char
    call check(cpImageRegisterVariable(image, cp_variable_desc_t(name=c_loc(terminated), kind=kind, &
                                                                 host_address=address, size=size)))
  end subroutine

  subroutine check(result)
    integer(c_int32_t), intent(in) :: result
    type(c_ptr) :: message
    character(kind=c_char), pointer :: letters(:)
    integer :: length
    if (result == CP_RESULT_SUCCESS) return
    if (cpGetLastError(message) /= CP_RESULT_SUCCESS) error stop
    call c_f_pointer(message, letters, [huge(length)])
    length = 0
    do while (letters(length + 1) /= c_null_char)
      length = length + 1
    end do
    print "(*(a))", letters(:length)
    error stop 1
  end subroutine

end program
