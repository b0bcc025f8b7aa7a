// Executes plans for the first time, on the handle's queue and on another, and prints how often C++ code allocated
// meanwhile on this thread.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <new>
#include <tilefit/tilefit.hpp>

namespace {
thread_local long allocations = 0;
}

void* operator new(std::size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return operator new(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

int main() try {
  cl_context context = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_CPU, nullptr, nullptr, nullptr);
  cl_device_id device = nullptr;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);  // NOLINT(bugprone-sizeof-*)
  cl_command_queue own = clCreateCommandQueue(context, device, 0, nullptr);
  cl_command_queue other = clCreateCommandQueue(context, device, 0, nullptr);
  const auto buffer = [&] { return clCreateBuffer(context, CL_MEM_READ_WRITE, 1 << 20, nullptr, nullptr); };
  cl_mem a = buffer();
  cl_mem c = buffer();
  cl_mem info = buffer();
  cl_mem workspace = buffer();

  const tilefit::Handle handle = tilefit::Handle::on_queue(own);
  const tilefit::ExecutionPlan gemm(handle, tilefit::Descriptor("gemm").set("m", 64).set("n", 64).set("k", 64));
  const tilefit::ExecutionPlan posv(handle, tilefit::Descriptor("posv").set("n", 64).set("k", 4));
  const long planning = allocations;
  cl_event earlier = nullptr;
  clEnqueueMarkerWithWaitList(own, 0, nullptr, &earlier);
  const tilefit_events events{1, &earlier, nullptr};
  for (const tilefit_launch& on : {tilefit::on_queue(nullptr), tilefit::on_queue(other, workspace, &events)}) {
    for (const float alpha : {0.0F, 1.0F}) gemm.execute({{"a", a}, {"b", a}, {"c", c}, {"alpha", &alpha}}, on);
    posv.execute({{"a", a}, {"b", c}, {"info", info}}, on);
    clFinish(on.queue != nullptr ? other : own);
  }
  std::printf("planning %s, executing %ld\n", planning > 0 ? "some" : "none", allocations - planning);
} catch (const tilefit::Exception& error) {
  std::puts(error.what());
}
