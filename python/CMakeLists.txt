# The Python package. In a build folder it is usable with PYTHONPATH=FOLDER/python; pip builds it as a wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package "${CMAKE_CURRENT_BINARY_DIR}/tilefit")
nanobind_add_module(tilefit_python NOMINSIZE NB_SUPPRESS_WARNINGS core.cpp)
tilefit_strict(tilefit_python)
target_link_libraries(tilefit_python PRIVATE tilefit)
add_dependencies(tilefit_python tilefit_command)
set_target_properties(tilefit_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

if(SKBUILD)
  include(wheel.cmake)
  return()
endif()
file(MAKE_DIRECTORY "${package}")
file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/tilefit" CONFIGURE_DEPENDS tilefit/*.py*)
foreach(source IN LISTS sources)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/tilefit/${source}" "${package}/${source}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/bin" SYMBOLIC)
