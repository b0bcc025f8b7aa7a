# tilefit_strict(TARGET): the warnings that all our code is held to.
function(tilefit_strict target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                         -Wno-missing-field-initializers $<$<BOOL:${TILEFIT_WERROR}>:-Werror>)
endfunction()

# tilefit_embed(TARGET FILE...): device source a/b.cl becomes "embedded/a/b.cl.hpp", which defines embedded::a_b.
function(tilefit_embed target)
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH relative "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
    string(REGEX REPLACE "\\.[a-z]+$" "" stem "${relative}")
    string(MAKE_C_IDENTIFIER "${stem}" name)
    set(header "${PROJECT_BINARY_DIR}/generated/embedded/${relative}.hpp")
    add_custom_command(
      OUTPUT "${header}"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${PROJECT_SOURCE_DIR}/${relative}" "-DOUTPUT=${header}" "-DNAME=${name}"
              -P "${PROJECT_SOURCE_DIR}/cmake/embed_file.cmake"
      DEPENDS "${PROJECT_SOURCE_DIR}/${relative}" "${PROJECT_SOURCE_DIR}/cmake/embed_file.cmake"
      VERBATIM)
    target_sources(${target} PRIVATE "${header}")
  endforeach()
endfunction()

# tilefit_precompile(TARGET): the headers that nearly every file reads. It saves a quarter of the build's time.
function(tilefit_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <complex> <filesystem> <functional>
                            <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map> <variant>
                            <vector> <fmt/format.h>)
endfunction()

# tilefit_layer(NAME SOURCE...): the static library tilefit_NAME. Includes are written from the project's root.
function(tilefit_layer name)
  add_library(tilefit_${name} STATIC ${ARGN})
  target_include_directories(tilefit_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_include_directories(tilefit_${name} SYSTEM PUBLIC "${PROJECT_BINARY_DIR}/generated")
  target_link_libraries(tilefit_${name} PUBLIC fmt::fmt)
  set_target_properties(tilefit_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                        VISIBILITY_INLINES_HIDDEN ON)
  tilefit_strict(tilefit_${name})
  tilefit_precompile(tilefit_${name})
endfunction()
