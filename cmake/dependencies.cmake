# What the library needs to build. OpenCL's loader, CUDA and the peers of `tilefit bench` are found at run time.
find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
find_path(TILEFIT_OPENCL_INCLUDE CL/cl.h REQUIRED DOC "The Khronos OpenCL headers")

set(TILEFIT_HAS_CUDA OFF)
if(TILEFIT_CUDA)
  find_path(TILEFIT_CUDA_INCLUDE cusolverDn.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include
            DOC "The CUDA toolkit's headers")
  if(TILEFIT_CUDA_INCLUDE)
    set(TILEFIT_HAS_CUDA ON)
  endif()
endif()
message(STATUS "tilefit: the CUDA back end, cuBLAS and cuSOLVER: ${TILEFIT_HAS_CUDA}")
