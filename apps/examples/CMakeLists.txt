# Built with tilefit, and also a project of its own against an installed tilefit.
cmake_minimum_required(VERSION 3.22...3.25)
project(tilefit_examples LANGUAGES C CXX)

if(NOT TARGET tilefit::tilefit)
  find_package(tilefit REQUIRED)
endif()

add_executable(tilefit-logdet logdet.cpp matrix_market.cpp)
add_executable(tilefit-minimal minimal.cpp)
add_executable(tilefit-layer layer.c)
add_executable(tilefit-ridge ridge.cpp)
set(examples tilefit-logdet tilefit-minimal tilefit-layer tilefit-ridge)

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_executable(tilefit-opencl-gemm opencl_gemm.c)
  set_target_properties(tilefit-opencl-gemm PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_link_libraries(tilefit-opencl-gemm PRIVATE OpenCL::OpenCL)
  list(APPEND examples tilefit-opencl-gemm)
endif()

if(NOT DEFINED TILEFIT_HAS_CUDA OR TILEFIT_HAS_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
if(CUDAToolkit_FOUND)
  add_executable(tilefit-cuda-solve cuda_solve.cpp)
  target_link_libraries(tilefit-cuda-solve PRIVATE CUDA::cudart_static)
  list(APPEND examples tilefit-cuda-solve)
endif()

foreach(example IN LISTS examples)
  target_link_libraries(${example} PRIVATE tilefit::tilefit)
  target_compile_features(${example} PRIVATE cxx_std_17)
endforeach()

add_executable(tilefit-drop-in drop_in.c)
target_link_libraries(tilefit-drop-in PRIVATE tilefit::blas)

foreach(example IN LISTS examples ITEMS tilefit-drop-in)
  if(COMMAND tilefit_strict)
    tilefit_strict(${example})
  endif()
endforeach()
