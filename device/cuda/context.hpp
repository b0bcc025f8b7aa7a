// CUDA contexts. Ours never stays current on a thread, as the application may have its own there.
#pragma once

#include <memory>

#include "device/cuda/api.hpp"

namespace tilefit::cuda {

using Context = std::shared_ptr<CUctx_st>;

// The one that the runtime API uses.
Context primary_context(CUdevice device);
// For a default stream, the thread's current context; without one, the first device's primary context.
Context context_of(CUstream stream);
CUdevice device_of(const Context& context);

// Makes a context current for a scope. A failure shows in the next call of the driver.
class Current {
 public:
  explicit Current(const Context& context) noexcept;
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();

 private:
  bool pushed_ = false;
};

// Owns something that must be destroyed with its context current.
template <class T, class Destroy>
std::shared_ptr<T> own_within(const Context& context, T* handle, Destroy destroy) {
  return {handle, [context, destroy](T* owned) {
            const Current current(context);
            destroy(owned);
          }};
}

}  // namespace tilefit::cuda
