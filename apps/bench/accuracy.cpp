// Measures split arithmetic against cuBLAS's f32 on hard inputs: the largest error over |A||B|, and the time. cuBLAS's
// f64 gives the reference.
//
//   tilefit-accuracy [SIZE...]
#include <fmt/format.h>

#include <cmath>

#include "apps/output/json_output.hpp"
#include "apps/public_calls.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "kernels/check/random.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/libraries/libraries.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/measure/stopwatch.hpp"

namespace tilefit {
namespace {

struct Kind {
  std::string_view name;
  bool is_positive;
  std::array<bool, 2> scales_rows;  // Of A and of B, from 10^-15 to 10^15.
};

class Comparison {
 public:
  Comparison(Device& device, Queue& queue, Library& cublas, Size n)
      : device_(device), queue_(queue), cublas_(cublas), n_(n), random_(2 * n * n) {
    Random random(1);
    for (float& value : random_) value = static_cast<float>(random.real());
  }

  void print(const Kind& inputs, PublicCalls& calls) {
    const std::vector<float> values = make(inputs);
    std::vector<double> wide(values.begin(), values.end());
    const std::vector<double> exact = product_in_f64(wide);
    for (double& value : wide) value = std::abs(value);
    const std::vector<double> sizes = inputs.is_positive ? exact : product_in_f64(wide);

    const Problem split = problem(Type::f32, Math::split);
    Json row;
    calls.prepare(split, row);
    const std::unique_ptr<Plan> native = std::move(cublas_.plans(problem(Type::f32)).at(0));
    const Buffer buffer = upload(values);
    const std::array<std::function<void()>, 2> runs{[&] { calls.run(split, operands_in(buffer)); },
                                                    [&] { native->enqueue(queue_, operands_in(buffer)); }};
    std::vector<double> errors(runs.size());
    std::vector<std::function<double()>> runners(runs.size());
    for (size_t side = 0; side < runs.size(); ++side) {
      runs[side]();
      const std::vector<float> result = download<float>(buffer);
      for (size_t i = 0; i < result.size(); ++i) {
        if (const double error = std::abs(result[i] - exact[i]) / sizes[i]; !(error <= errors[side])) {
          errors[side] = std::isnan(error) ? INFINITY : error;
        }
      }
      runners[side] = Sampler(Stopwatch::by_host_clock(queue_), runs[side], nullptr, 0.01);
    }
    const std::vector<Samples> samples = race(runners, {7, 7});
    fmt::print("{}^3, {}: error {:.2e} against {:.2e}; {:.2f} times cuBLAS's speed\n", n_, inputs.name, errors[0],
               errors[1], summarise(samples[1]).median / summarise(samples[0]).median);
  }

 private:
  Problem problem(Type type, Math math = Math::native) const {
    Problem square{ops::gemm, type, math, n_, n_, n_};
    square.align = packed_align(square);
    return square;
  }

  // A, and then B.
  std::vector<float> make(const Kind& inputs) const {
    std::vector<float> scales(n_);
    for (Size row = 0; row < n_; ++row) scales[row] = std::pow(10.0F, static_cast<float>(row % 31 - 15));
    std::vector<float> values = random_;
    for (Size column = 0; column < 2 * n_; ++column) {
      for (Size row = 0; row < n_; ++row) {
        float& value = values[column * n_ + row];
        value = (inputs.is_positive ? std::abs(value) : value) * (inputs.scales_rows[column / n_] ? scales[row] : 1);
      }
    }
    return values;
  }

  // With room for C after them.
  template <class T>
  Buffer upload(const std::vector<T>& values) const {
    Buffer buffer = device_.allocate(3 * n_ * n_ * Size{sizeof(T)});
    queue_.write(buffer.get(), 0, values.data(), 2 * n_ * n_ * Size{sizeof(T)});
    return buffer;
  }

  template <class T>
  std::vector<T> download(const Buffer& buffer) const {
    std::vector<T> result(n_ * n_);
    queue_.read(result.data(), buffer.get(), 2 * n_ * n_ * Size{sizeof(T)}, n_ * n_ * Size{sizeof(T)});
    return result;
  }

  Operands operands_in(const Buffer& buffer) const {
    return {{buffer.get(), 0, n_}, {buffer.get(), n_ * n_, n_}, {buffer.get(), 2 * n_ * n_, n_}};
  }

  std::vector<double> product_in_f64(const std::vector<double>& values) const {
    const Buffer buffer = upload(values);
    cublas_.plans(problem(Type::f64)).at(0)->enqueue(queue_, operands_in(buffer));
    return download<double>(buffer);
  }

  Device& device_;
  Queue& queue_;
  Library& cublas_;
  Size n_;
  std::vector<float> random_;
};

}  // namespace
}  // namespace tilefit

int main(int argc, char** argv) try {
  using namespace tilefit;
  std::vector<Size> sizes(std::max(1, argc - 1), 4096);
  for (int i = 1; i < argc; ++i) {
    sizes[i - 1] = parse_integer(argv[i]).value_or(0);
    require(sizes[i - 1] >= 1 && sizes[i - 1] <= 32768, "'{}' is not a size from 1 to 32768", printable(argv[i]));
  }
  const std::unique_ptr<Device> device = open_device("cuda");
  const std::unique_ptr<Queue> queue = device->make_queue();
  const std::unique_ptr<Library> cublas = load_library("cublas", *device);
  PublicCalls calls(device->info(), *queue, default_database_path(), Kernels::own);
  fmt::print("{}, cuBLAS {}\n", device->info().name, cublas->version());
  for (const Size n : sizes) {
    Comparison comparison(*device, *queue, *cublas, n);
    for (const Kind& inputs : {Kind{"both signs", false},
                               {"all positive", true},
                               {"A's rows scaled", false, {true, false}},
                               {"A's and B's rows scaled", false, {true, true}}}) {
      comparison.print(inputs, calls);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tilefit-accuracy: %s\n", error.what());
  return 1;
}
