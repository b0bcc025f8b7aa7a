tilefit_layer(kernels
  registry.cpp
  check/host_matrix.cpp check/known_answers.cpp check/plan_check.cpp check/variable_cases.cpp
  cholesky/blocked.cpp cholesky/cholesky.cpp cholesky/families.cpp cholesky/fused.cpp cholesky/known_factor.cpp
  cholesky/lanes.cpp cholesky/recursion.cpp cholesky/strips.cpp cholesky/team.cpp cholesky/tiles.cpp
  common/matrix_peak.cpp
  copy/copy.cpp
  core/attribute.cpp core/choice.cpp core/choice_text.cpp core/composite.cpp core/element.cpp core/fingerprint.cpp core/layout.cpp
  core/operation.cpp core/plan.cpp core/portfolio.cpp core/problem.cpp core/variable.cpp
  gemm/attributes.cpp gemm/by_reals.cpp gemm/cases.cpp gemm/cooperative.cpp gemm/direct.cpp gemm/epilogue.cpp gemm/families.cpp
  gemm/gemm.cpp gemm/grid.cpp gemm/grid_costs.cpp gemm/known_product.cpp gemm/lanes.cpp gemm/matrix_units.cpp gemm/mma.cpp gemm/packed.cpp
  gemm/plain.cpp gemm/repack.cpp gemm/schedule.cpp gemm/split_f32.cpp gemm/streamed.cpp gemm/syrk.cpp gemm/tiled.cpp gemm/wgmma.cpp
  gemm/widened.cpp
  inverse/by_trsm.cpp inverse/inverse.cpp
  libraries/clblast.cpp libraries/libraries.cpp libraries/library_variant.cpp libraries/openblas.cpp
  libraries/variable_calls.cpp
  solve/cases.cpp solve/fused.cpp solve/halving.cpp solve/logdet.cpp solve/pipeline.cpp solve/solve.cpp solve/solvers.cpp
  solve/strips.cpp solve/team.cpp solve/trsm.cpp solve/vectors.cpp
  update/pipeline.cpp update/rotations.cpp update/update.cpp)
tilefit_embed(tilefit_kernels
  cholesky/blocked.cl cholesky/fused.cl cholesky/lanes.cl cholesky/signals.cl cholesky/strips.cl cholesky/team.cl cholesky/tile.cl
  cholesky/tile_product.cl cholesky/tiles.cl cholesky/variable_lanes.cl
  common/across_lanes.cl common/async_copy.cl common/device_atomics.cl common/element.cl common/hand_over.cl
  common/matrix_peak.cl common/number.cl common/shuffle.cl common/sub_group.cl common/team.cl common/variable.cl common/warp.cl
  copy/copy.cl
  gemm/by_reals.cl gemm/cooperative.cl gemm/cooperative_instruction.cl gemm/cooperative_operand.cl
  gemm/direct.cl gemm/element_c.cl gemm/epilogue.cl gemm/grid.cl gemm/lanes.cl gemm/mma.cl gemm/mma_ptx.cl gemm/output.cl gemm/packed.cl
  gemm/plain.cl gemm/repack.cl gemm/schedule.cl gemm/split_f32.cl gemm/split_k.cl gemm/staged_output.cl gemm/streamed.cl
  gemm/streamed_copy.cl gemm/tiled.cl gemm/tiled_operand.cl gemm/wgmma.cu gemm/wgmma_ptx.cu gemm/widened.cl
  inverse/by_trsm.cl
  solve/divisor.cl solve/fused.cl solve/logdet.cl solve/pipeline.cl solve/strips.cl solve/substitution.cl solve/team.cl solve/trsm.cl
  solve/vectors.cl
  update/pipeline.cl update/rotation.cl update/rotations.cl)
target_link_libraries(tilefit_kernels PUBLIC tilefit_device PRIVATE nlohmann_json::nlohmann_json)

if(TILEFIT_HAS_CUDA)
  target_sources(tilefit_kernels PRIVATE libraries/cublas.cpp libraries/cublaslt.cpp libraries/cusolver.cpp)
endif()
