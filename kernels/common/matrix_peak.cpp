#include "kernels/common/matrix_peak.hpp"

#include "embedded/kernels/common/matrix_peak.cl.hpp"
#include "embedded/kernels/gemm/mma_ptx.cl.hpp"
#include "embedded/kernels/gemm/wgmma_ptx.cu.hpp"
#include "kernels/gemm/matrix_units.hpp"

namespace tilefit {

std::optional<MatrixPeak> matrix_peak(Type type, Math math, Compiler& compiler) {
  const DeviceInfo& device = compiler.device().info();
  const Problem problem{.type = type, .math = math, .m = 1, .n = 1, .k = 1};
  if (!check_matrix_units({problem, device})) return std::nullopt;
  const bool warp_groups = device.has_warp_groups && !needs_f64(type);
  constexpr int threads = 128;
  constexpr int tile_n = 128;
  Source source = source_for(
      "matrix_peak", type,
      std::array{number_source(), warp_groups ? embedded::kernels_gemm_wgmma_ptx : embedded::kernels_gemm_mma_ptx,
                 embedded::kernels_common_matrix_peak});
  for (const auto& [macro, value] : {std::pair("warp_groups", warp_groups ? 1 : 0),
                                     {"threads", threads},
                                     {"tile_n", tile_n},
                                     {"sums_m", 2},
                                     {"sums_n", warp_groups ? tile_n / 4 : 8},
                                     {"a_along_k", 1},
                                     {"b_along_k", 1},
                                     {"cluster", 1},
                                     {"depth_blocks", 2},

                                     {"ptx_level", device.ptx_level}}) {
    source.define(macro, value);
  }
  define_inputs(source, problem);
  if (warp_groups) define_warp_group_operands(source, type, tile_n, tile_n);
  const double sums_each = warp_groups ? tile_n / 2 : 4;
  const double depth = input_bytes(problem) == 2 ? 16 : 8;
  return MatrixPeak{{compiler.program(source), "matrix_peak", threads, compiler}, 4 * 2 * sums_each * depth};
}

}  // namespace tilefit
