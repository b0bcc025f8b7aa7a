// Factors a symmetric positive definite matrix in host memory, and prints its log-determinant and the residual.
//
//   tilefit-logdet [FILE.mtx]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <tilefit/tilefit.hpp>

#include "matrix_market.hpp"

namespace {

// The covariance of a Gaussian process at evenly spaced points, with some noise.
DenseMatrix covariance_matrix(std::int64_t n) {
  DenseMatrix a{n, std::vector<double>(n * n)};
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = 0; i < n; ++i)
      a(i, j) = std::exp(-std::abs(static_cast<double>(i - j)) / 100) + (i == j ? 0.01 : 0);
  }
  return a;
}

DenseMatrix load(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path);
  return read_matrix_market(file, path);
}

template <class T>
double norm(const std::vector<T>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0,
                         [](double sum, double value) { return std::hypot(sum, value); });
}

// Runs `call` on fresh copies of `a`, reports the kernel and its best time, and gives the result.
template <class T, class Call>
std::vector<T> timed(const char* name, double flops, const tilefit::Handle& handle, const DenseMatrix& a, Call call) {
  std::vector<T> result;
  double best = INFINITY;
  for (int run = 0; run < 4; ++run) {  // The first may compile.
    result.assign(a.values.begin(), a.values.end());
    const auto start = std::chrono::steady_clock::now();
    call(tilefit::column_major(result.data(), a.n, a.n));
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  const tilefit::Explanation chosen = handle.explain();
  std::printf("%-9s %.2f ms, %.1f GFLOP/s with transfers\n          %s, %s: %s\n          %s\n", name, best * 1e3,
              flops / best / 1e9, chosen.kernel.c_str(), chosen.origin.c_str(), chosen.reason.c_str(),
              chosen.config.c_str());
  return result;
}

template <class T>
void factor_and_report(tilefit::Handle& handle, const DenseMatrix& a) {
  const double cube = std::pow(static_cast<double>(a.n), 3);
  std::vector<T> factor = timed<T>("potrf", cube / 3, handle, a, [&](tilefit::MatrixView<T> view) {
    const std::int32_t info = handle.potrf(TILEFIT_LOWER, view);
    if (info != 0)
      throw std::runtime_error("the matrix is not positive definite: pivot " + std::to_string(info) +
                               " is not positive");
  });
  double log_determinant = 0;
  for (std::int64_t j = 0; j < a.n; ++j) {
    log_determinant += 2 * std::log(factor[j * a.n + j]);
    std::fill_n(&factor[j * a.n], j, 0);  // The other triangle still holds A.
  }

  const auto lower = tilefit::column_major(factor.data(), a.n, a.n);
  const std::vector<T> residual = timed<T>("gemm", 2 * cube, handle, a, [&](tilefit::MatrixView<T> view) {
    handle.gemm(-1, lower, lower.transposed(), 1, view);
  });
  std::printf("log det   %.7f\nresidual  %.2e (norm of A - L L^T over norm of A)\n", log_determinant,
              norm(residual) / norm(a.values));
}

void report_on(const DenseMatrix& a) {
  tilefit::Handle handle = tilefit::Handle::on_host_memory();
  std::printf("device    %s\ndatabase  %s\norder     %lld\n", handle.query(TILEFIT_QUERY_DEVICE).c_str(),
              handle.query(TILEFIT_QUERY_DATABASE).c_str(), static_cast<long long>(a.n));
  try {
    factor_and_report<double>(handle, a);
  } catch (const tilefit::Exception& error) {
    if (error.status() != TILEFIT_UNSUPPORTED) throw;
    std::printf("type      f32, as %s\n", error.what());
    factor_and_report<float>(handle, a);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fputs("Usage: tilefit-logdet [FILE.mtx]\nWithout a Matrix Market file, it makes a matrix of its own.\n",
               stderr);
    return 2;
  }
  try {
    report_on(argc == 2 ? load(argv[1]) : covariance_matrix(1024));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tilefit-logdet: %s\n", error.what());
    return 1;
  }
}
