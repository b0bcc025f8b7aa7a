#include <cstdio>
#include <tilefit/tilefit.hpp>
#include <vector>

int main() try {
  std::vector<float> a(512 * 256, 1), b(256 * 128, 2), c(512 * 128);
  auto handle = tilefit::Handle::on_host_memory();  // Or on_queue(cl_command_queue), or on_stream(cudaStream_t).
  handle.gemm(1, tilefit::row_major(a.data(), 512, 256), tilefit::row_major(b.data(), 256, 128), 0,
              tilefit::row_major(c.data(), 512, 128));
  const tilefit::Explanation chosen = handle.explain();
  std::printf("%g from %s, %s\n", c[0], chosen.kernel.c_str(), chosen.origin.c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
