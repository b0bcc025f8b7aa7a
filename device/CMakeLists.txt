tilefit_layer(device
  architecture.cpp backends.cpp binary_cache.cpp compiler.cpp dialect.cpp driver_scope.cpp forks.cpp identity.cpp portable.cpp
  host/host_device.cpp
  opencl/api.cpp opencl/discovery.cpp opencl/driver_needs.cpp opencl/features.cpp opencl/opencl_device.cpp
  opencl/opencl_program.cpp opencl/opencl_queue.cpp)
tilefit_embed(tilefit_device cuda/prelude.cu opencl/prelude.cl)
target_include_directories(tilefit_device SYSTEM PUBLIC "${TILEFIT_OPENCL_INCLUDE}")
target_link_libraries(tilefit_device PUBLIC tilefit_base Threads::Threads PRIVATE ${CMAKE_DL_LIBS})

if(TILEFIT_HAS_CUDA)
  target_sources(tilefit_device PRIVATE
    cuda/context.cpp cuda/cuda_compiler.cpp cuda/cuda_device.cpp cuda/cuda_program.cpp cuda/cuda_queue.cpp
    cuda/discovery.cpp cuda/memory_pool.cpp cuda/nvrtc.cpp)
  target_include_directories(tilefit_device SYSTEM PUBLIC "${TILEFIT_CUDA_INCLUDE}")
  target_compile_definitions(tilefit_device PUBLIC TILEFIT_HAS_CUDA)
endif()
