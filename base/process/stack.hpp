// Room for compilers and drivers, which recurse deeply, on threads that have little.
#pragma once

#include <functional>

namespace tilefit {

// Runs `work` on this thread, but on another stack unless several MiB are left of its own. Another thread would not
// do: it would wait for ever on the dynamic loader where the caller is a library's constructor.
void on_deep_stack(const std::function<void()>& work);

// While one lives, new threads get a stack of at least the usual 8 MiB, whatever the process's limit says.
class DeepThreadStacks {
 public:
  DeepThreadStacks();
  DeepThreadStacks(const DeepThreadStacks&) = delete;
  DeepThreadStacks& operator=(const DeepThreadStacks&) = delete;
  ~DeepThreadStacks();

 private:
  size_t before_ = 0;
};

}  // namespace tilefit
