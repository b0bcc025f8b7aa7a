// Solves a positive definite system in the application's own CUDA memory, on its own stream.
#include <cuda_runtime_api.h>

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <tilefit/tilefit.hpp>

namespace {

struct System {
  std::array<double, 4> a{4, 2, 2, 5};
  std::array<double, 2> b{8, 12};
  std::int32_t info = 0;
};

void check(cudaError_t status, const std::string& what) {
  if (status != cudaSuccess) throw std::runtime_error(what + ": " + cudaGetErrorString(status));
}

}  // namespace

int main() try {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "no CUDA device");
  System host;
  System* device = nullptr;
  check(cudaMalloc(reinterpret_cast<void**>(&device), sizeof host), "allocating");
  check(cudaMemcpyAsync(device, &host, sizeof host, cudaMemcpyHostToDevice, stream), "sending");

  auto handle = tilefit::Handle::on_stream(stream);
  handle.posv(TILEFIT_LOWER, tilefit::column_major(device->a.data(), 2, 2).on_cuda(),
              tilefit::column_major(device->b.data(), 2, 1).on_cuda(),
              tilefit::column_major(&device->info, 1, 1).on_cuda());

  // The call only enqueued its work; this waits.
  check(cudaMemcpyAsync(&host, device, sizeof host, cudaMemcpyDeviceToHost, stream), "fetching");
  check(cudaStreamSynchronize(stream), "solving");
  check(cudaFree(device), "freeing");
  check(cudaStreamDestroy(stream), "ending the stream");
  if (host.info != 0) throw std::runtime_error("the matrix is not positive definite");
  std::printf("%g %g\n", host.b[0], host.b[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
