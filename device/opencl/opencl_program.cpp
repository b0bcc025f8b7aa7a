#include "device/opencl/opencl_program.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "device/opencl/discovery.hpp"

namespace tilefit::opencl {
namespace {

std::string log_of(cl_program program, cl_device_id device) {
  return query<std::string>(api().clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

class OpenclProgram final : public Program {
 public:
  OpenclProgram(Owned<cl_program> program, cl_device_id device) : program_(std::move(program)), device_(device) {}

  const Kernel& kernel(const std::string& name, KernelTraits /*traits*/) override {
    if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
    cl_int status = CL_SUCCESS;
    cl_kernel handle = owners_.emplace_back(api().clCreateKernel(program_.get(), name.c_str(), &status)).get();
    check(status, "clCreateKernel");
    const auto get = api().clGetKernelWorkGroupInfo;
    const Kernel made{handle, static_cast<int>(query<size_t>(get, handle, device_, CL_KERNEL_WORK_GROUP_SIZE)),
                      static_cast<Size>(query<cl_ulong>(get, handle, device_, CL_KERNEL_LOCAL_MEM_SIZE))};
    return kernels_.emplace(name, made).first->second;
  }

  // A program has one slot for each device of its context, and an application's context may have many.
  std::string binary() const override {
    std::vector<cl_device_id> devices(query<cl_uint>(api().clGetProgramInfo, program_.get(), CL_PROGRAM_NUM_DEVICES));
    std::vector<size_t> sizes(devices.size());
    if (!fetch(CL_PROGRAM_DEVICES, devices) || !fetch(CL_PROGRAM_BINARY_SIZES, sizes)) return {};
    std::vector<std::string> binaries(sizes.size());
    std::vector<char*> targets;
    for (size_t i = 0; i < sizes.size(); ++i) {
      binaries[i].resize(sizes[i]);
      targets.push_back(binaries[i].data());
    }
    const auto ours = std::ranges::find(devices, device_);
    if (ours == devices.end() || !fetch(CL_PROGRAM_BINARIES, targets)) return {};
    return binaries[ours - devices.begin()];
  }

  // NVIDIA's compiler says so in its log, and Intel's on request.
  Size spill_bytes() const override {
    return std::max(spill_bytes_in(log_of(program_.get(), device_)), intel_spill_bytes());
  }

 private:
  Size intel_spill_bytes() const {
    constexpr cl_kernel_work_group_info spill_size = 0x4109;
    if (!has_extension(device_, "cl_intel_subgroup_matrix_multiply_accumulate")) return 0;
    cl_uint count = 0;
    check(api().clCreateKernelsInProgram(program_.get(), 0, nullptr, &count), "clCreateKernelsInProgram");
    std::vector<cl_kernel> kernels(count);
    check(api().clCreateKernelsInProgram(program_.get(), count, kernels.data(), nullptr), "clCreateKernelsInProgram");
    cl_ulong largest = 0;
    for (cl_kernel kernel : kernels) {
      const Owned<cl_kernel> owner(kernel);
      cl_ulong bytes = 0;  // It stays so where the driver does not know.
      api().clGetKernelWorkGroupInfo(kernel, device_, spill_size, sizeof(bytes), &bytes, nullptr);
      largest = std::max(largest, bytes);
    }
    return static_cast<Size>(largest);
  }

  template <class T>
  bool fetch(cl_program_info name, std::vector<T>& values) const {
    return api().clGetProgramInfo(program_.get(), name, std::span(values).size_bytes(), values.data(), nullptr) ==
           CL_SUCCESS;
  }

  Owned<cl_program> program_;
  cl_device_id device_;
  std::vector<Owned<cl_kernel>> owners_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace

std::unique_ptr<Program> build_program(Owned<cl_program> program, cl_device_id device, const std::string& options) {
  const cl_int status = api().clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS) {
    fail(Fault::build, "the OpenCL compiler failed with {}: {}", status_name(status),
         trim(log_of(program.get(), device).substr(0, 1500)));
  }
  return std::make_unique<OpenclProgram>(std::move(program), device);
}

Size spill_bytes_in(std::string_view log) {
  constexpr std::string_view mark = " bytes spill stores";
  Size largest = 0;
  for (size_t end = log.find(mark); end != std::string_view::npos; end = log.find(mark, end + 1)) {
    const std::string_view before = log.substr(0, end);
    largest = std::max(largest, parse_integer(before.substr(before.find_last_not_of("0123456789") + 1)).value_or(0));
  }
  return largest;
}

}  // namespace tilefit::opencl
