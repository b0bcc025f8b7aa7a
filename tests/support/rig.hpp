// The device that tests run on, and ways to reach each of its kernels through the public calls.
#pragma once

#include <functional>
#include <tilefit/tilefit.hpp>

#include "apps/public_calls.hpp"
#include "kernels/core/choice.hpp"
#include "tests/support/skip.hpp"

namespace tilefit::test {

// Has no database, and no cache unless TILEFIT_TEST_CACHE names one.
Options plain_options();

// The variant's default, then a seeded sample of the configs that a search could try for the problem.
std::vector<Config> sample_configs(const Variant& variant, Setting setting, size_t samples);

// Visits those configs of each variant of the problem's operation, with default children.
void for_each_sample(Setting setting, size_t samples, const std::function<void(const Choice&)>& visit);

struct Precision {
  Type type;
  Math math = Math::native;
};

// Makes the test run once for each of these, and gives this run's.
Precision each_of(const std::vector<Precision>& precisions);

class Rig {
 public:
  // By default the device that TILEFIT_TEST_DEVICE selects; else the first GPU; else the first.
  Rig();
  explicit Rig(const std::string& selector);

  ProgrammableDevice& device() const { return *device_; }
  Queue& queue() const { return *queue_; }
  _cl_command_queue* native_queue() const { return static_cast<_cl_command_queue*>(queue_->native()); }
  Handle handle(const Options& options = plain_options()) const {
    return handle_on(device_->info(), queue_->native(), options);
  }
  tilefit_matrix given(const Matrix& matrix) const { return public_matrix(location_of(device_->info()), matrix); }
  template <class T>
  MatrixView<T> view(Memory memory, Size rows, Size columns, Size ld = 0, Size offset = 0) const {
    return {given({memory, offset, ld != 0 ? ld : rows}), rows, columns};
  }
  bool is_cuda() const { return location_of(device_->info()) == TILEFIT_CUDA_MEMORY; }

  // Calls `test` with a handle for each variant of the problem's operation that runs here, with its default and with
  // sampled configs. A call that ends up in any other kernel fails the test, unless it has nothing to multiply.
  // TILEFIT_TEST_VARIANT leaves only that variant, with its first and its last suggestion.
  void for_each_kernel(const Problem& typical, const std::function<void(Handle&)>& test,
                       Options options = plain_options(), _cl_command_queue* queue = nullptr) const;

 private:
  std::unique_ptr<ProgrammableDevice> device_;
  std::unique_ptr<Queue> queue_;
};

// Runs the test on each GPU among the devices that TILEFIT_TEST_DEVICE selects; without a GPU, on the first of them.
void on_each_device(const std::function<void(const Rig&)>& test);

// A test case whose body gets a `rig` from on_each_device.
#define TEST_ON_EACH_DEVICE(name) TEST_ON_EACH_DEVICE_AS(name, DOCTEST_ANONYMOUS(device_test_))
#define TEST_ON_EACH_DEVICE_AS(name, body)  \
  void body(const Rig& rig);                \
  TEST_CASE(name) { on_each_device(body); } \
  void body(const Rig& rig)

}  // namespace tilefit::test
