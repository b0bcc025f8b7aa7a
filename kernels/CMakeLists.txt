tilefit_layer(kernels
  choice.cpp choice_text.cpp composite.cpp element.cpp host_matrix.cpp layout.cpp matrix_peak.cpp operation.cpp
  plan.cpp plan_check.cpp problem.cpp registry.cpp source_hash.cpp
  cholesky/blocked.cpp cholesky/cholesky.cpp cholesky/known_factor.cpp cholesky/recursion.cpp cholesky/team.cpp
  cholesky/strips.cpp cholesky/tiles.cpp
  gemm/by_reals.cpp gemm/direct.cpp gemm/gemm.cpp gemm/grid.cpp gemm/matrix_units.cpp gemm/mma.cpp gemm/packed.cpp gemm/plain.cpp
  gemm/repack.cpp gemm/split.cpp gemm/syrk.cpp gemm/tiled.cpp gemm/wgmma.cpp
  solve/logdet.cpp solve/solve.cpp solve/solvers.cpp solve/trsm.cpp
  libraries/clblast.cpp libraries/libraries.cpp libraries/library_variant.cpp libraries/openblas.cpp)
tilefit_embed(tilefit_kernels
  async_copy.cl element.cl matrix_peak.cl number.cl solve/logdet.cl solve/trsm.cl
  cholesky/blocked.cl cholesky/signals.cl cholesky/team.cl cholesky/tile.cl cholesky/tiles.cl cholesky/warp.cl
  cholesky/strips.cl
  gemm/by_reals.cl gemm/direct.cl gemm/grid.cl gemm/mma.cl gemm/mma_ptx.cl gemm/output.cl gemm/packed.cl
  gemm/plain.cl gemm/repack.cl gemm/slices.cl gemm/split.cl gemm/tiled.cl gemm/tiled_operand.cl gemm/wgmma.cu
  gemm/wgmma_ptx.cu)
target_link_libraries(tilefit_kernels PUBLIC tilefit_device PRIVATE nlohmann_json::nlohmann_json)

if(TILEFIT_HAS_CUDA)
  target_sources(tilefit_kernels PRIVATE libraries/cublas.cpp libraries/cusolver.cpp)
endif()
