tilefit_layer(dispatch
  api/call.cpp api/cuda_handle.cpp api/descriptor.cpp api/handle.cpp api/opencl_handle.cpp api/options.cpp api/overlap.cpp
  api/recorder.cpp
  host/block_copier.cpp host/block_order.cpp host/blocking.cpp host/host_handle.cpp host/in_place.cpp
  host/transfer_pipeline.cpp
  offload/blas_call.cpp offload/crossover.cpp
  select/bans.cpp select/catalog.cpp select/checked_plans.cpp select/dispatcher.cpp select/stored.cpp
  select/stored_portfolios.cpp select/stored_winners.cpp)
target_include_directories(tilefit_dispatch PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(tilefit_dispatch PUBLIC tilefit_kernels tilefit_db)

# What applications link: the C interface over the layers, and no other symbol.
add_library(tilefit SHARED api/blas_style_calls.cpp api/boundary.cpp api/c_api.cpp api/plans.cpp offload/offload.cpp)
add_library(tilefit::tilefit ALIAS tilefit)
tilefit_strict(tilefit)
target_compile_definitions(tilefit PRIVATE TILEFIT_VERSION="${PROJECT_VERSION}")
target_include_directories(tilefit PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(tilefit PRIVATE tilefit_dispatch)
target_link_options(tilefit PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(tilefit PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# The drop-in BLAS. It brings no library into a process but C's, and loads libtilefit when a call may be offloaded.
add_library(tilefit_blas SHARED blas/cblas.cpp blas/fortran.cpp blas/host.cpp blas/loader.cpp blas/route.cpp)
add_library(tilefit::blas ALIAS tilefit_blas)
add_dependencies(tilefit_blas tilefit)
tilefit_strict(tilefit_blas)
target_include_directories(tilefit_blas PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(tilefit_blas PRIVATE TILEFIT_LIBRARY_NAME="$<TARGET_SONAME_FILE_NAME:tilefit>")
target_compile_options(tilefit_blas PRIVATE -fno-exceptions -funwind-tables)
target_link_libraries(tilefit_blas PRIVATE ${CMAKE_DL_LIBS})
target_link_options(tilefit_blas PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/blas/exports.map"
                    "LINKER:-z,nodelete" "LINKER:--as-needed")
set_target_properties(tilefit_blas PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      EXPORT_NAME blas CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/blas/exports.map")
