tilefit_layer(dispatch
  call.cpp catalog.cpp cuda_handle.cpp dispatcher.cpp handle.cpp host_handle.cpp ladder.cpp opencl_handle.cpp
  options.cpp recorder.cpp stored.cpp verdict_file.cpp)
target_include_directories(tilefit_dispatch PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(tilefit_dispatch PUBLIC tilefit_kernels tilefit_db)

# What applications link: the C interface over the layers, and no other symbol.
add_library(tilefit SHARED c_api.cpp)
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
