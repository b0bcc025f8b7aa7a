#include "device/opencl/driver_needs.hpp"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <thread>
#include <tuple>

#include "base/process/limits.hpp"
#include "base/text.hpp"
#include "device/forks.hpp"

namespace tilefit::opencl {
namespace {

// Measured with PoCL 3.1 and LLVM 15, with some to spare.
constexpr Size start_bytes = Size{448} << 20;
constexpr Size start_bytes_of_a_thread = Size{32} << 20;
constexpr Size compiler_bytes = Size{384} << 20;
constexpr Size compiler_file_bytes = Size{8} << 20;
constexpr int linker_descriptors = 24;
constexpr int descriptors = 8;

constexpr std::chrono::seconds longest_silence{5};

Path pocl_cache_folder() {
  for (const auto& [variable, within] :
       {std::pair("POCL_CACHE_DIR", ""), {"XDG_CACHE_HOME", "pocl"}, {"HOME", ".cache/pocl"}}) {
    if (const Path folder = environment(variable); !folder.empty()) return folder / within;
  }
  return "/tmp/pocl";
}

// Later releases may be built with a linker of their own.
bool needs_system_linker(const DeviceInfo& device) { return pocl_release(device) < 7; }

bool finishes_in_time(cl_command_queue queue) {
  cl_event event = nullptr;
  check(api().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
  const Owned<cl_event> marker(event);
  check(api().clFlush(queue), "clFlush");
  const auto deadline = std::chrono::steady_clock::now() + longest_silence;
  while (query<cl_int>(api().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

}  // namespace

std::int64_t pocl_release(const DeviceInfo& device) {
  return parse_integer(split(device.software.driver, '.').front()).value_or(0);
}

// A CPU's driver starts a thread for each processor.
void require_room_to_start() {
  [[maybe_unused]] static const bool had_room = [] {
    const auto processors = static_cast<int>(std::thread::hardware_concurrency());
    require_resources({start_bytes + processors * start_bytes_of_a_thread, processors + 1, descriptors},
                      "starting OpenCL's drivers");
    return true;
  }();
}

void require_room_to_compile(const DeviceInfo& device) {
  if (!device.links_at_launch) return require_resources({compiler_bytes, 0, descriptors}, "compiling");
  if (needs_system_linker(device) && !is_on_path("ld"))
    fail(Fault::device, "PoCL needs the linker ld on PATH; install binutils");
  require_resources({compiler_bytes, 2, linker_descriptors, compiler_file_bytes, pocl_cache_folder()}, "compiling");
}

void require_room_to_load(const DeviceInfo& device, Size binary_bytes) {
  if (device.links_at_launch)
    require_resources({compiler_bytes / 4, 0, descriptors, binary_bytes, pocl_cache_folder()}, "loading a program");
}

// Checks raise floating-point exceptions on purpose, and so does a matrix that is not positive definite.
void require_sound_threads(cl_context context, cl_device_id device, const DeviceInfo& info) {
  const bool may_be_gone = is_forked_child();
  if (!may_be_gone && !info.links_at_launch) return;
  cl_int status = CL_SUCCESS;
  Owned<cl_command_queue> queue(api().clCreateCommandQueue(context, device, 0, &status));
  check(status, "clCreateCommandQueue");
  Owned<cl_mem> buffer(api().clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(status), nullptr, &status));
  check(status, "clCreateBuffer");
  check(api().clEnqueueFillBuffer(queue.get(), buffer.get(), &status, sizeof(status), 0, sizeof(status), 0, nullptr,
                                  nullptr),
        "clEnqueueFillBuffer");
  auto traps = std::make_unique<std::atomic<int>>(0);
  if (std::atomic<int>* answer = traps.get(); info.links_at_launch) {
    const auto ask = [](void* where) { **static_cast<std::atomic<int>**>(where) = ::fegetexcept(); };
    api().clEnqueueNativeKernel(queue.get(), ask, &answer, sizeof(void*), 0, nullptr, nullptr, 0, nullptr, nullptr);
  }
  if (may_be_gone && !finishes_in_time(queue.get())) {
    std::ignore = std::tuple(queue.release(), buffer.release(), traps.release());  // The work is still queued.
    note_lost_drivers();
  }
  check(api().clFinish(queue.get()), "clFinish");
  if (*traps > 0) {
    fail(Fault::unsupported, "the threads of {} trap floating-point exceptions; start OpenCL before traps are enabled",
         info.name);
  }
}

}  // namespace tilefit::opencl
