tilefit_layer(kernels
  choice.cpp choice_text.cpp element.cpp host_matrix.cpp layout.cpp operation.cpp plan.cpp problem.cpp registry.cpp
  cholesky/blocked.cpp cholesky/cholesky.cpp
  gemm/gemm.cpp gemm/packed.cpp gemm/plain.cpp gemm/tiled.cpp
  libraries/clblast.cpp libraries/libraries.cpp libraries/openblas.cpp)
tilefit_embed(tilefit_kernels
  element.cl cholesky/blocked.cl gemm/packed.cl gemm/plain.cl gemm/tiled.cl gemm/tiled_operand.cl)
target_link_libraries(tilefit_kernels PUBLIC tilefit_device PRIVATE nlohmann_json::nlohmann_json)

if(TILEFIT_HAS_CUDA)
  target_sources(tilefit_kernels PRIVATE libraries/cublas.cpp libraries/cusolver.cpp)
endif()
