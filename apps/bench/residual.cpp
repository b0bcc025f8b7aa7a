// Measures the residual of an f32 Cholesky, native and split, against cuSOLVER's: norm(A - L L^T) over norm(A), in the
// Frobenius norm. A is G G^T + n / 100 I for a random G, and cuBLAS's f64 forms the difference.
//
//   tilefit-residual [SIZE]
#include <fmt/format.h>

#include <cmath>

#include "apps/output/json_output.hpp"
#include "apps/public_calls.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "kernels/check/host_matrix.hpp"
#include "kernels/check/random.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/libraries/libraries.hpp"

namespace tilefit {
namespace {

class Residuals {
 public:
  Residuals(Device& device, Queue& queue, Size n)
      : queue_(queue),
        n_(n),
        cublas_(load_library("cublas", device)),
        narrow_(n * n),
        wide_(n * n),
        factor_(device.allocate(n * n * 8)),
        product_(device.allocate(n * n * 8)),
        info_(device.allocate(4)) {
    Random random(1);
    for (double& value : wide_) value = random.real();
    multiply_by_transpose();
    for (Size i = 0; i < n; ++i) wide_[i * (n + 1)] += static_cast<double>(n) / 100;
    a_.assign(wide_.begin(), wide_.end());
  }

  double of(const std::function<void(const Operands&)>& factorise) {
    queue_.write(factor_.get(), 0, a_.data(), n_ * n_ * 4);
    factorise({.c = {factor_.get(), 0, n_}, .info = {info_.get()}});
    queue_.read(narrow_.data(), factor_.get(), 0, n_ * n_ * 4);
    for (Size j = 0; j < n_; ++j) {
      for (Size i = 0; i < n_; ++i) wide_[i + j * n_] = i >= j ? narrow_[i + j * n_] : 0;
    }
    multiply_by_transpose();
    double difference = 0;
    double size = 0;
    for (Size j = 0; j < n_; ++j) {
      for (Size at = j * (n_ + 1); at < (j + 1) * n_; ++at) {
        const double weight = at == j * (n_ + 1) ? 1 : 2;
        difference += weight * (a_[at] - wide_[at]) * (a_[at] - wide_[at]);
        size += weight * a_[at] * a_[at];
      }
    }
    return std::sqrt(difference / size);
  }

 private:
  void multiply_by_transpose() {
    const Matrix factor{factor_.get(), 0, n_};
    queue_.write(factor_.get(), 0, wide_.data(), n_ * n_ * 8);
    cublas_->plans({.type = Type::f64, .m = n_, .n = n_, .k = n_, .transb = Trans::transpose})
        .at(0)
        ->enqueue(queue_, {factor, factor, {product_.get(), 0, n_}});
    queue_.read(wide_.data(), product_.get(), 0, n_ * n_ * 8);
  }

  Queue& queue_;
  Size n_;
  std::unique_ptr<Library> cublas_;
  std::vector<float> a_;
  std::vector<float> narrow_;
  std::vector<double> wide_;
  Buffer factor_;
  Buffer product_;
  Buffer info_;
};

}  // namespace
}  // namespace tilefit

int main(int argc, char** argv) try {
  using namespace tilefit;
  const Size n = argc > 1 ? parse_integer(argv[1]).value_or(0) : 4096;
  require(argc <= 2 && n >= 1 && n <= 32768, "give one size, from 1 to 32768");
  const std::unique_ptr<Device> device = open_device("cuda");
  const std::unique_ptr<Queue> queue = device->make_queue();
  Residuals residuals(*device, *queue, n);
  Problem problem{.op = ops::potrf, .n = n, .uplo = Uplo::lower};
  problem.align = packed_align(problem);

  const std::unique_ptr<Library> cusolver = load_library("cusolver", *device);
  const std::unique_ptr<Plan> theirs = std::move(cusolver->plans(problem).at(0));
  fmt::print("{}, n = {}\ncuSOLVER {}: {:.2e}\n", device->info().name, n, cusolver->version(),
             residuals.of([&](const Operands& x) { run_once(*theirs, x, *device, *queue); }));
  PublicCalls calls(device->info(), *queue, default_database_path(), Kernels::own);
  for (const Math math : {Math::native, Math::split}) {
    problem.math = math;
    Json row;
    calls.prepare(problem, row);
    fmt::print("{}: {:.2e}\n", name_of(math), residuals.of([&](const Operands& x) { calls.run(problem, x); }));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tilefit-residual: %s\n", error.what());
  return 1;
}
