// Plans for batches that are arrays of pointers, and plans that fill the other triangle.
#include <doctest/doctest.h>

#include <complex>

#include "apps/public_calls.hpp"
#include "tests/support/rig.hpp"

namespace tilefit::test {
namespace {

using Values = std::vector<float>;

// They hold what is on the device, or on the host if there is no rig.
class Arrays {
 public:
  explicit Arrays(const Rig* rig) : rig_(rig) {}

  template <class T>
  void* place(const std::vector<T>& values) {
    const Size bytes = std::ssize(values) * Size{sizeof(T)};
    if (rig_ == nullptr) {
      const auto copy = std::make_shared<std::vector<T>>(values);
      return kept_.emplace_back(copy, copy->data()).get();
    }
    void* memory = kept_.emplace_back(rig_->device().allocate(bytes)).get();
    rig_->queue().write(memory, 0, values.data(), bytes);
    return memory;
  }

  template <class T = float>
  std::vector<T> read(void* memory, Size count) {
    if (rig_ == nullptr) return {static_cast<T*>(memory), static_cast<T*>(memory) + count};
    std::vector<T> values(count);
    rig_->queue().read(values.data(), memory, 0, count * Size{sizeof(T)});
    return values;
  }

 private:
  const Rig* rig_;
  std::vector<std::shared_ptr<void>> kept_;
};

Descriptor by_pointers() {
  Descriptor descriptor("posv");
  descriptor.set("n", 2).set("k", 1).set("batch", 3).set("batching", "pointers").operand("a", 3);
  return descriptor;
}

void check_pointers(const Handle& handle, Arrays arrays) {
  std::vector<void*> a;
  std::vector<void*> b;
  for (const float scale : {4.0F, -1.0F, 16.0F}) {
    a.push_back(arrays.place(Values{scale, scale, 7, 8, 2 * scale}));
    b.push_back(arrays.place(Values{16, 32}));
  }
  void* info = arrays.place(std::vector{9, 9, 9});
  ExecutionPlan(handle, by_pointers()).execute({{"a", arrays.place(a)}, {"b", arrays.place(b)}, {"info", info}});
  CHECK(arrays.read<int>(info, 3) == std::vector{0, 1, 0});
  const Values factor = arrays.read(a[0], 5);
  const Values solution = arrays.read(b[2], 2);
  const Values wanted{2, 2, 7, 8, 2};
  for (size_t i = 0; i < wanted.size(); ++i) CHECK(factor[i] == doctest::Approx(wanted[i]));
  CHECK((solution[0] == doctest::Approx(0) && solution[1] == doctest::Approx(1)));
}

void check_other_triangle(const Handle& handle, Arrays arrays) {
  using Complex = std::complex<float>;
  void* a = arrays.place(std::vector<Complex>{1, {0, 1}, 7, 8, 1});
  Descriptor descriptor("potri");
  descriptor.set("type", "c32").set("n", 2).set("other_triangle", "adjoint").operand("a", 3);
  ExecutionPlan(handle, descriptor).execute({{"a", a}, {"info", arrays.place(std::vector{9})}});
  CHECK(arrays.read<Complex>(a, 5) == std::vector<Complex>{2, {0, -1}, 7, {0, 1}, 1});
}

TEST_CASE("a plan on host memory takes arrays of pointers and fills the other triangle") {
  const Handle handle = Handle::on_host_memory("cpu", plain_options());
  check_pointers(handle, Arrays(nullptr));
  check_other_triangle(handle, Arrays(nullptr));
  std::array<void*, 3> nulls{};
  CHECK_THROWS_WITH(ExecutionPlan(handle, by_pointers()).execute({{"a", &nulls}, {"b", &nulls}, {"info", &nulls}}),
                    "posv: A has a null pointer at 0");
}

TEST_ON_EACH_DEVICE(
    "a plan on device memory takes arrays of pointers where there are any and fills the other triangle") {
  const Handle handle = rig.handle();
  check_other_triangle(handle, Arrays(&rig));
  if (location_of(rig.device().info()) == TILEFIT_CUDA_MEMORY) return check_pointers(handle, Arrays(&rig));
  CHECK_THROWS_WITH(ExecutionPlan(handle, by_pointers()),
                    "posv: OpenCL's buffers have no addresses; give a strided batch");
}

}  // namespace
}  // namespace tilefit::test
