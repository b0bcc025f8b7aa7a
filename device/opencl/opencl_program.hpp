// A built OpenCL program and its kernels.
#pragma once

#include "device/device.hpp"
#include "device/opencl/api.hpp"

namespace tilefit::opencl {

// Throws Fault::build, with the start of the compiler's log.
std::unique_ptr<Program> build_program(Owned<cl_program> program, cl_device_id device, const std::string& options);

// The largest "N bytes spill stores" of a build log.
Size spill_bytes_in(std::string_view log);

}  // namespace tilefit::opencl
