// The device that tests run on, and ways to reach each of its kernels through the public calls.
#pragma once

#include <functional>
#include <tilefit/tilefit.hpp>

#include "kernels/choice.hpp"

namespace tilefit::test {

// TILEFIT_TEST_FULL=1 asks for more configs and for exhaustive sweeps.
bool is_full_run();

// Reads no environment, so it has no database and no cache.
Options plain_options();

// The variant's default, then a seeded sample of the configs that a search could try for the problem.
std::vector<Config> sample_configs(const Variant& variant, Setting setting, size_t samples);

class Rig {
 public:
  // By default the device that TILEFIT_TEST_DEVICE selects; else the first GPU; else the first.
  Rig();
  explicit Rig(const std::string& selector);

  ProgrammableDevice& device() const { return *device_; }
  Queue& queue() const { return *queue_; }
  _cl_command_queue* native_queue() const { return static_cast<_cl_command_queue*>(queue_->native()); }
  Handle handle(const Options& options = plain_options()) const { return Handle::on_queue(native_queue(), options); }

  // Calls `test` with a handle for each variant of the problem's operation that runs here, with its default and with
  // sampled configs. A call that ends up in any other kernel fails the test, unless it has nothing to multiply.
  void for_each_kernel(const Problem& typical, const std::function<void(Handle&)>& test,
                       Options options = plain_options(), _cl_command_queue* queue = nullptr) const;

 private:
  std::unique_ptr<ProgrammableDevice> device_;
  std::unique_ptr<Queue> queue_;
};

}  // namespace tilefit::test
