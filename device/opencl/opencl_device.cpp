#include "device/opencl/opencl_device.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "device/dialect.hpp"
#include "device/opencl/discovery.hpp"
#include "device/opencl/driver_needs.hpp"
#include "device/opencl/features.hpp"
#include "device/opencl/opencl_program.hpp"
#include "device/opencl/opencl_queue.hpp"

namespace tilefit::opencl {
namespace {

std::string options_for(cl_device_id device, const DeviceInfo& info) {
  std::string options(opencl_dialect.usual_options);
  const auto arithmetic = query<cl_device_fp_config>(api().clGetDeviceInfo, device, CL_DEVICE_SINGLE_FP_CONFIG);
  if ((arithmetic & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
    options += fmt::format(" {}", opencl_dialect.rounding_option);
  if (info.caps_registers) options += fmt::format(" {}", opencl_dialect.spill_report_option);
  return options;
}

Buffer own(cl_mem memory) { return std::shared_ptr<_cl_mem>(memory, Release{}); }

}  // namespace

OpenclDevice::OpenclDevice(Owned<cl_context> context, cl_device_id device, DeviceInfo info)
    : context_(std::move(context)),
      device_(device),
      info_(std::move(info)),
      options_(options_for(device, info_)),
      prelude_(prelude_for(info_)) {
  require_sound_threads(context_.get(), device_, info_);
}

std::unique_ptr<OpenclDevice> OpenclDevice::behind(cl_command_queue queue, Treatment treatment) {
  auto* context = query<cl_context>(api().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  auto* device = query<cl_device_id>(api().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  check(api().clRetainContext(context), "clRetainContext");
  Owned<cl_context> owned(context);
  return std::make_unique<OpenclDevice>(std::move(owned), device, treated(describe(device), treatment));
}

bool OpenclDevice::is_behind(cl_command_queue queue) const {
  return query<cl_context>(api().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) == context_.get() &&
         query<cl_device_id>(api().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) == device_;
}

Buffer OpenclDevice::make_buffer(cl_mem_flags flags, Size bytes, void* host_memory) {
  if (bytes > info_.max_allocation) {
    fail(Fault::out_of_memory, "{} bytes are more than {} gives in one buffer ({})", bytes, info_.name,
         info_.max_allocation);
  }
  cl_int status = CL_SUCCESS;
  cl_mem memory = api().clCreateBuffer(context_.get(), flags, std::max<Size>(bytes, 1), host_memory, &status);
  check(status, "clCreateBuffer");
  return own(memory);
}

Buffer OpenclDevice::allocate(Size bytes) { return make_buffer(CL_MEM_READ_WRITE, bytes, nullptr); }

std::shared_ptr<std::byte> OpenclDevice::allocate_pinned(Size bytes) {
  Buffer buffer = make_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
  const std::shared_ptr<OpenclQueue> queue = std::static_pointer_cast<OpenclQueue>(std::shared_ptr(make_queue()));
  std::byte* const first = queue->map(buffer.get(), std::max<Size>(bytes, 1), CL_MAP_READ | CL_MAP_WRITE);
  return {first, [buffer, queue](std::byte* mapped) {
            try {
              queue->unmap(buffer.get(), mapped);
              queue->finish();
            } catch (const Error&) {
              // A lost device takes its mappings with it.
            }
          }};
}

// A driver may say so and still work on a copy. Writing that back would cover the gaps between a matrix's columns.
bool OpenclDevice::shares_host_memory() {
  cl_bool unified = CL_FALSE;  // OpenCL 2 and later need not answer.
  api().clGetDeviceInfo(device_, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(unified), &unified, nullptr);
  if (unified == CL_FALSE) return false;
  struct alignas(page_bytes) Page {
    std::array<std::byte, page_bytes> bytes{};
  };
  const auto page = std::make_unique<Page>();
  const Buffer buffer = share(page->bytes.data(), page_bytes, true);
  const std::unique_ptr<Queue> queue = make_queue();
  queue->fill(buffer.get(), 1, page_bytes);
  queue->finish();
  return page->bytes.back() == std::byte{1};
}

// An input may lie in read-only pages, which Intel's GPUs accept only if the host promises not to write either.
Buffer OpenclDevice::share(std::byte* first, Size bytes, bool is_written) {
  const cl_mem_flags access = is_written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY;
  return make_buffer(CL_MEM_USE_HOST_PTR | access, bytes, first);
}

Buffer OpenclDevice::retain(Memory memory) {
  check(api().clRetainMemObject(static_cast<cl_mem>(memory)), "clRetainMemObject");
  return own(static_cast<cl_mem>(memory));
}

std::unique_ptr<Queue> OpenclDevice::make_queue() {
  cl_int status = CL_SUCCESS;
  const Owned<cl_command_queue> queue(
      api().clCreateCommandQueue(context_.get(), device_, CL_QUEUE_PROFILING_ENABLE, &status));
  check(status, "clCreateCommandQueue");
  return std::make_unique<OpenclQueue>(queue.get());
}

std::string OpenclDevice::build_options(int register_cap) const {
  if (register_cap == 0 || !info_.caps_registers) return options_;
  return fmt::format("{} {}{}", options_, opencl_dialect.register_cap_option, register_cap);
}

std::unique_ptr<Program> OpenclDevice::compile(const std::string& source, const std::string& options) {
  require_room_to_compile(info_);
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(api().clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status));
  check(status, "clCreateProgramWithSource");
  return build_program(std::move(program), device_, options);
}

std::unique_ptr<Program> OpenclDevice::load(const std::string& binary, const std::string& options) {
  require_room_to_load(info_, std::ssize(binary));
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(
      api().clCreateProgramWithBinary(context_.get(), 1, &device_, &size, &bytes, nullptr, &status));
  if (status != CL_SUCCESS) fail(Fault::build, "the driver refuses a cached binary: {}", status_name(status));
  return build_program(std::move(program), device_, options);
}

BufferFacts OpenclDevice::inspect(Memory memory, std::string_view name) const {
  auto* buffer = static_cast<cl_mem>(memory);
  const auto get = api().clGetMemObjectInfo;
  cl_mem_object_type type = 0;
  require(get(buffer, CL_MEM_TYPE, sizeof(type), &type, nullptr) == CL_SUCCESS && type == CL_MEM_OBJECT_BUFFER,
          "{} is not an OpenCL buffer", name);
  require(query<cl_context>(get, buffer, CL_MEM_CONTEXT) == context_.get(),
          "{} belongs to another OpenCL context than the handle's queue", name);
  const auto flags = query<cl_mem_flags>(get, buffer, CL_MEM_FLAGS);
  BufferFacts facts{.bytes = static_cast<Size>(query<size_t>(get, buffer, CL_MEM_SIZE)),
                    .readable = (flags & CL_MEM_WRITE_ONLY) == 0,
                    .writable = (flags & CL_MEM_READ_ONLY) == 0,
                    .place = {memory}};
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    facts.place = {nullptr, reinterpret_cast<std::intptr_t>(query<void*>(get, buffer, CL_MEM_HOST_PTR))};
    facts.misalignment = facts.place.byte % 128;
  } else if (auto* parent = query<cl_mem>(get, buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    facts.place = {parent, static_cast<Size>(query<size_t>(get, buffer, CL_MEM_OFFSET))};
  }
  return facts;
}

}  // namespace tilefit::opencl
