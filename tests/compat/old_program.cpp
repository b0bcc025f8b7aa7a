// Built against the headers of release 0.1.0, in released/; and again against today's.
#include <cstdio>
#include <tilefit/tilefit.hpp>
#include <vector>

int main() try {
  auto handle = tilefit::Handle::on_host_memory("cpu", tilefit::Options().workspace_limit(1 << 20).builtin(false));
  std::vector<double> l{2, 0, 1, 3};
  std::vector<double> a(4);
  std::vector<double> b{6, 12};
  const auto factor = tilefit::row_major(l.data(), 2, 2);
  handle.gemm(1, factor, factor.transposed(), 0, tilefit::row_major(a.data(), 2, 2));
  const int info = handle.potrf(TILEFIT_LOWER, tilefit::row_major(a.data(), 2, 2));
  handle.potrs(TILEFIT_LOWER, tilefit::row_major(a.data(), 2, 2), tilefit::row_major(b.data(), 2, 1));
  std::printf("%d %.4g %.4g %s\n", info, b[0], b[1], handle.explain().kernel.c_str());
  handle.gemm(1, factor, factor, 0, tilefit::row_major(a.data(), 2, 2, 1));
} catch (const tilefit::Exception& error) {
  std::printf("%d %s\n", error.status(), error.what());
}
