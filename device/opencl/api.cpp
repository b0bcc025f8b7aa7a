#include "device/opencl/api.hpp"

#include "base/error.hpp"

namespace tilefit::opencl {

std::string status_name(cl_int status) {
#define TILEFIT_STATUS(name) \
  case name: return #name
  switch (status) {
    TILEFIT_STATUS(CL_DEVICE_NOT_FOUND);
    TILEFIT_STATUS(CL_DEVICE_NOT_AVAILABLE);
    TILEFIT_STATUS(CL_COMPILER_NOT_AVAILABLE);
    TILEFIT_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    TILEFIT_STATUS(CL_OUT_OF_RESOURCES);
    TILEFIT_STATUS(CL_OUT_OF_HOST_MEMORY);
    TILEFIT_STATUS(CL_BUILD_PROGRAM_FAILURE);
    TILEFIT_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    TILEFIT_STATUS(CL_INVALID_VALUE);
    TILEFIT_STATUS(CL_INVALID_DEVICE);
    TILEFIT_STATUS(CL_INVALID_CONTEXT);
    TILEFIT_STATUS(CL_INVALID_COMMAND_QUEUE);
    TILEFIT_STATUS(CL_INVALID_MEM_OBJECT);
    TILEFIT_STATUS(CL_INVALID_BINARY);
    TILEFIT_STATUS(CL_INVALID_KERNEL_NAME);
    TILEFIT_STATUS(CL_INVALID_ARG_SIZE);
    TILEFIT_STATUS(CL_INVALID_KERNEL_ARGS);
    TILEFIT_STATUS(CL_INVALID_WORK_GROUP_SIZE);
    TILEFIT_STATUS(CL_INVALID_EVENT_WAIT_LIST);
    TILEFIT_STATUS(CL_INVALID_EVENT);
    TILEFIT_STATUS(CL_INVALID_BUFFER_SIZE);
    default: return fmt::format("status {}", status);
  }
#undef TILEFIT_STATUS
}

void throw_status(cl_int status, const char* call) {
  const bool memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
  fail(memory ? Fault::out_of_memory : Fault::device, "OpenCL: {} failed with {}", call, status_name(status));
}

}  // namespace tilefit::opencl
