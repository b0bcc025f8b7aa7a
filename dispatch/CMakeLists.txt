tilefit_layer(dispatch
  api/call.cpp api/copies.cpp api/cuda_handle.cpp api/descriptor.cpp api/handle.cpp api/opencl_handle.cpp api/options.cpp
  api/overlap.cpp api/planning.cpp api/recorder.cpp
  host/block_copier.cpp host/block_order.cpp host/blocking.cpp host/host_handle.cpp host/in_place.cpp
  host/transfer_pipeline.cpp
  offload/blas_call.cpp offload/crossover.cpp offload/leads.cpp offload/tally.cpp
  select/bans.cpp select/catalog.cpp select/checked_plans.cpp select/dispatcher.cpp select/stored.cpp
  select/stored_portfolios.cpp select/stored_winners.cpp)
target_include_directories(tilefit_dispatch PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(tilefit_dispatch PUBLIC tilefit_kernels tilefit_db)

# What applications link: the C interface over the layers, and no other symbol.
add_library(tilefit SHARED api/blas_style_calls.cpp api/boundary.cpp api/c_api.cpp api/plans.cpp
            offload/call_log.cpp offload/entry.cpp offload/host_offloader.cpp)
add_library(tilefit::tilefit ALIAS tilefit)
tilefit_strict(tilefit)
tilefit_precompile(tilefit)
target_compile_definitions(tilefit PRIVATE TILEFIT_VERSION="${PROJECT_VERSION}")
target_include_directories(tilefit PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(tilefit PRIVATE tilefit_dispatch)
target_link_options(tilefit PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(tilefit PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# tilefit_drop_in(NAME SOURCE...): libtilefit_NAME. It brings no library into a process but C's, and loads libtilefit when
# a call may be taken.
function(tilefit_drop_in name)
  set(target tilefit_${name})
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map")
  add_library(${target} SHARED ${ARGN} preload/forwarding.cpp preload/loader.cpp preload/offer.cpp)
  add_library(tilefit::${name} ALIAS ${target})
  add_dependencies(${target} tilefit)
  tilefit_strict(${target})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(${target} PRIVATE TILEFIT_LIBRARY_NAME="$<TARGET_SONAME_FILE_NAME:tilefit>")
  target_compile_options(${target} PRIVATE -fno-exceptions -funwind-tables)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}" "LINKER:-z,nodelete" "LINKER:--as-needed")
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                        EXPORT_NAME ${name} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                        LINK_DEPENDS "${exports}")
endfunction()

tilefit_drop_in(blas blas/cblas.cpp blas/fortran.cpp blas/host.cpp blas/route.cpp)
set(TILEFIT_DROP_INS tilefit_blas)
if(TILEFIT_HAS_CUDA)
  target_sources(tilefit PRIVATE offload/cuda_offloader.cpp)
  tilefit_drop_in(cuda cublas/cublas.cpp cublas/cusolver.cpp cublas/route.cpp)
  target_include_directories(tilefit_cuda SYSTEM PRIVATE "${TILEFIT_CUDA_INCLUDE}")
  list(APPEND TILEFIT_DROP_INS tilefit_cuda)
endif()
set(TILEFIT_DROP_INS ${TILEFIT_DROP_INS} PARENT_SCOPE)
