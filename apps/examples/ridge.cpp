// Ridge regression with many penalties: the normal equations, and a Cholesky solve.
#include <chrono>
#include <cstdio>
#include <random>
#include <tilefit/tilefit.hpp>
#include <vector>

int main() try {
  using tilefit::column_major;
  constexpr int samples = 20000;
  constexpr int features = 100;
  constexpr int fits = 500;
  std::vector<float> x(std::size_t{samples} * features), y(samples), gram(std::size_t{features} * features),
      weights(features);
  std::mt19937 random(1);
  for (float& value : x) value = std::normal_distribution<float>()(random);
  for (int i = 0; i < samples; ++i) y[i] = 3 * x[i];  // So the first weight is 3.

  auto handle = tilefit::Handle::on_host_memory();
  const auto fit = [&](float penalty) {
    const auto inputs = column_major(x.data(), samples, features);
    handle.gemm(1, inputs.transposed(), inputs, 0, column_major(gram.data(), features, features));
    handle.gemm(1, inputs.transposed(), column_major(y.data(), samples, 1), 0,
                column_major(weights.data(), features, 1));
    for (std::size_t i = 0; i < features; ++i) gram[i * (features + 1)] += penalty;
    std::int32_t info = 0;
    handle.posv(TILEFIT_LOWER, column_major(gram.data(), features, features), column_major(weights.data(), features, 1),
                column_major(&info, 1, 1));
    if (info != 0) throw std::runtime_error("the matrix is not positive definite");
  };

  fit(1);  // A first call may compile.
  const auto start = std::chrono::steady_clock::now();
  for (int i = fits; i > 0; --i) fit(static_cast<float>(i));
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("%d fits in %.2f s; the first weight is %.2f\n", fits, seconds.count(), weights[0]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
