#include "base/process/stack.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <exception>
#include <memory>
#include <utility>

#include "base/error.hpp"

namespace tilefit {
namespace {

constexpr size_t usual_stack_bytes = size_t{8} << 20;
constexpr size_t least_free_bytes = usual_stack_bytes / 2;
constexpr size_t guard_bytes = size_t{64} << 10;

struct Stack {
  char* lowest = nullptr;
  size_t bytes = 0;
};

struct Job {
  const std::function<void()>& work;
  std::exception_ptr failure;
};

struct ThreadStacks {
  Stack current;
  Job* job = nullptr;  // makecontext passes only integers.
};

ThreadStacks& this_thread() {
  thread_local constinit ThreadStacks stacks;
  return stacks;
}

Stack own_stack() {
  pthread_attr_t attributes;
  if (::pthread_getattr_np(::pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  size_t bytes = 0;
  ::pthread_attr_getstack(&attributes, &lowest, &bytes);
  ::pthread_attr_destroy(&attributes);
  return {static_cast<char*>(lowest), bytes};
}

// Not on an application's own fibre either, whose size is unknown.
bool has_room() {
  Stack& stack = this_thread().current;
  if (stack.bytes == 0) stack = own_stack();
  const auto left = reinterpret_cast<size_t>(__builtin_frame_address(0)) - reinterpret_cast<size_t>(stack.lowest);
  return left >= least_free_bytes && left <= stack.bytes;
}

void run_job() {
  Job& job = *this_thread().job;
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
  }
}

// Gives the size before.
size_t change_default_stack(const std::function<size_t(size_t)>& change) {
  pthread_attr_t attributes;
  if (::pthread_getattr_default_np(&attributes) != 0) return 0;
  size_t bytes = 0;
  ::pthread_attr_getstacksize(&attributes, &bytes);
  if (change(bytes) != bytes && ::pthread_attr_setstacksize(&attributes, change(bytes)) == 0)
    ::pthread_setattr_default_np(&attributes);
  ::pthread_attr_destroy(&attributes);
  return bytes;
}

}  // namespace

void on_deep_stack(const std::function<void()>& work) {
  if (has_room()) return work();
  void* mapped =
      ::mmap(nullptr, usual_stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (mapped == MAP_FAILED) fail(Fault::out_of_memory, "the host has no memory for a stack");
  const std::shared_ptr<void> memory(mapped, [](void* first) { ::munmap(first, usual_stack_bytes); });
  ::mprotect(mapped, guard_bytes, PROT_NONE);

  Job job{work};
  ucontext_t caller{};
  ucontext_t deep{};
  ::getcontext(&deep);
  deep.uc_stack = {.ss_sp = mapped, .ss_size = usual_stack_bytes};
  deep.uc_link = &caller;
  ::makecontext(&deep, run_job, 0);
  const ThreadStacks before = std::exchange(this_thread(), {{static_cast<char*>(mapped), usual_stack_bytes}, &job});
  ::swapcontext(&caller, &deep);
  this_thread() = before;
  if (job.failure) std::rethrow_exception(job.failure);
}

DeepThreadStacks::DeepThreadStacks()
    : before_(change_default_stack([](size_t bytes) { return std::max(bytes, usual_stack_bytes); })) {}

DeepThreadStacks::~DeepThreadStacks() {
  change_default_stack([this](size_t bytes) { return bytes == usual_stack_bytes ? before_ : bytes; });
}

}  // namespace tilefit
