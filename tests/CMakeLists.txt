find_package(doctest REQUIRED)
find_library(TILEFIT_OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind REQUIRED)
find_file(TILEFIT_OCL_ICD libOpenCL.so.1 PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}" /usr/lib64 /usr/lib NO_DEFAULT_PATH REQUIRED)
set(TILEFIT_ROCM_LIBRARIES "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode" CACHE PATH "AMD's device libraries")

include(helpers.cmake)

if(TILEFIT_FUZZ)
  add_executable(tilefit-fuzz fuzz/readers.cpp)
  target_link_libraries(tilefit-fuzz PRIVATE tilefit_apps -fsanitize=fuzzer)
endif()

add_executable(tilefit-tests
  main.cpp fuzz/readers.cpp
  support/cross_compiler.cpp support/fake_variant.cpp support/gemm_case.cpp support/rig.cpp support/shell.cpp
  apps/cluster_test.cpp apps/command_test.cpp apps/durability_test.cpp
  apps/foreign_files_test.cpp apps/output_test.cpp apps/upkeep_test.cpp
  apps/report_test.cpp apps/sharing_test.cpp apps/stress_test.cpp apps/workload_test.cpp
  blas/drop_in_test.cpp blas/forwarding_test.cpp blas/leads_test.cpp
  compat/released_test.cpp
  db/exchange_test.cpp db/store_test.cpp
  device/device_test.cpp device/other_vendors_test.cpp
  dispatch/api_test.cpp dispatch/application_test.cpp dispatch/dispatcher_test.cpp dispatch/host_test.cpp
  dispatch/stored_winners_test.cpp dispatch/library_test.cpp dispatch/recorder_test.cpp
  dispatch/edge_call_test.cpp dispatch/guest_test.cpp dispatch/overlap_test.cpp dispatch/plans_test.cpp
  dispatch/plan_copies_test.cpp dispatch/portfolio_test.cpp
  kernels/cases_test.cpp kernels/stand_in_test.cpp
  kernels/cholesky_test.cpp kernels/description_test.cpp kernels/gemm_test.cpp kernels/simulator_test.cpp
  kernels/element_test.cpp kernels/gemm_math_test.cpp kernels/gemm_plan_test.cpp kernels/gemm_staging_test.cpp
  kernels/gemm_epilogue_test.cpp kernels/solve_test.cpp
  kernels/gemm_bias_test.cpp kernels/cholesky_plan_test.cpp kernels/complex_test.cpp kernels/cross_compile_test.cpp kernels/mesa_test.cpp
  kernels/fingerprint_test.cpp kernels/plan_check_test.cpp kernels/inverse_test.cpp
  kernels/repeat_test.cpp kernels/solve_variants_test.cpp kernels/update_test.cpp kernels/variable_test.cpp
  tuner/measure_test.cpp tuner/portfolio_test.cpp tuner/search_test.cpp tuner/tune_test.cpp tuner/worker_test.cpp)
if(TILEFIT_HAS_CUDA)
  target_sources(tilefit-tests PRIVATE device/nvidia_driver_test.cpp dispatch/cuda_test.cpp kernels/nvrtc_test.cpp)
endif()
tilefit_embed(tilefit-tests support/fake_gemm.cl support/matrix_layouts.cl support/matrix_stand_ins.cl)
tilefit_strict(tilefit-tests)
tilefit_precompile(tilefit-tests)
target_compile_options(tilefit-tests PRIVATE -O1)  # Builds sooner.
target_compile_definitions(tilefit-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS
                           TILEFIT_OCLGRIND_DRIVER="${TILEFIT_OCLGRIND_DRIVER}"
                           TILEFIT_OCL_ICD="${TILEFIT_OCL_ICD}"
                           TILEFIT_ROCM_LIBRARIES="${TILEFIT_ROCM_LIBRARIES}"
                           TILEFIT_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(tilefit-tests PRIVATE tilefit_apps doctest::doctest)
add_dependencies(tilefit-tests tilefit_command tilefit-logdet tilefit-minimal test_helpers)

file(GENERATE OUTPUT test_cases.cmake
     CONTENT "set(program [[$<TARGET_FILE:tilefit-tests>]])\ninclude([[${CMAKE_CURRENT_SOURCE_DIR}/discover.cmake]])\n")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/test_cases.cmake")

add_test(NAME "includes follow the layers" COMMAND "${PROJECT_SOURCE_DIR}/scripts/check-layers")
add_test(NAME "asking for an operation outside its folder is found"
         COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/layers_test.sh" "${PROJECT_SOURCE_DIR}")
add_test(NAME "a failure after a skip is a failure"
         COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/runner_test.sh" $<TARGET_FILE:tilefit-tests> "${CMAKE_CURRENT_SOURCE_DIR}/discover.cmake")
add_test(NAME "the manual's samples are built and its references are whole" COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/docs/samples_test.sh" "${PROJECT_SOURCE_DIR}")
set(packages "${CMAKE_CURRENT_SOURCE_DIR}/packages")
add_test(NAME "the library exports the listed symbols"
         COMMAND bash "${packages}/symbols_test.sh" $<TARGET_FILE:tilefit> "${packages}/libtilefit.symbols")
add_test(NAME "the drop-in BLAS exports the listed symbols"
         COMMAND bash "${packages}/symbols_test.sh" $<TARGET_FILE:tilefit_blas> "${packages}/libtilefit_blas.symbols")
if(TILEFIT_HAS_CUDA)
  add_test(NAME "the drop-in for CUDA exports the listed symbols"
           COMMAND bash "${packages}/symbols_test.sh" $<TARGET_FILE:tilefit_cuda> "${packages}/libtilefit_cuda.symbols")
  set(name "cuSOLVER's batched calls reach every column")
  add_test(NAME "${name}" COMMAND tilefit-tests "--test-case=${name}")
  set(emulation "$<TARGET_FILE_DIR:emulated_solver>:$<TARGET_FILE_DIR:emulated_driver>")
  set_tests_properties("${name}" PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 "
                       ENVIRONMENT "TILEFIT_TEST_EMULATED=1;TILEFIT_PORTABLE=1;LD_LIBRARY_PATH=${emulation}")
endif()
if(TILEFIT_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(file IN LISTS python_tests)
    get_filename_component(name "${file}" NAME)
    add_test(NAME "Python: ${name}" COMMAND "${Python_EXECUTABLE}" -B -m pytest -q "${file}")
    set_tests_properties("Python: ${name}" PROPERTIES TIMEOUT 3600 ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
  endforeach()
endif()
foreach(letter s d c z)
  add_test(NAME "the drop-in BLAS passes Netlib's tests in type ${letter}"
           COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/blas/netlib_test.sh" $<TARGET_FILE:tilefit_blas> ${letter})
endforeach()
set_tests_properties("the drop-in BLAS passes Netlib's tests in type c" "the drop-in BLAS passes Netlib's tests in type z"
                     PROPERTIES LABELS slow)
function(add_package_test way name)
  add_test(NAME "${name}" COMMAND bash "${packages}/package_test.sh" ${way} "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}")
  set_tests_properties("${name}" PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)  # Each of them tunes.
endfunction()
add_package_test(prefix "an installed and moved tilefit runs the examples with tuned winners")
add_package_test(deb "the .deb runs the examples with tuned winners")
if(TILEFIT_PYTHON)
  add_package_test(wheel "a wheel and an installation from git each tune and run the Python example")
endif()
add_test(NAME "the commands and samples of the README and the tutorial run"
         COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/docs/commands_test.sh" "${PROJECT_SOURCE_DIR}")
set_tests_properties("the commands and samples of the README and the tutorial run" PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 3600)
add_package_test(fetch "FetchContent builds the library alone and it runs with tuned winners")
