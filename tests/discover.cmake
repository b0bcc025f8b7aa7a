# Run by CTest: makes each test case of `program` a test of its own.
cmake_policy(VERSION 3.22...3.25)
function(add_test_cases prefix filter)
  execute_process(COMMAND "${program}" --list-test-cases --no-version ${filter} OUTPUT_VARIABLE listing
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" names "${listing}")
  list(FILTER names EXCLUDE REGEX "^(\\[doctest\\]|=====|$)")
  if(NOT names)
    message(FATAL_ERROR "${program} lists no test case for ${filter}")
  endif()
  foreach(name IN LISTS names)
    string(REPLACE "," "\\," pattern "${name}")
    add_test("${prefix}${name}" "${program}" "--test-case=${pattern}")
    set_tests_properties("${prefix}${name}" PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77
                         FAIL_REGULAR_EXPRESSION "test cases: +0 " ${ARGN})
  endforeach()
endfunction()

add_test_cases("" --test-suite-exclude=alone)
# These take the timing lock or have deadlines, so nothing runs beside them.
add_test_cases("" --test-suite=alone RUN_SERIAL ON)

# scripts/test leaves these to its full run.
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/slow_tests.txt" slow)
set_tests_properties(${slow} PROPERTIES LABELS slow)

# The full run repeats the kernels' tests on Intel's CPU runtime, with the plain run's number of samples.
if("$ENV{TILEFIT_TEST_FULL}" STREQUAL "1")
  set(intel "")
  foreach(root "$ENV{TILEFIT_INTEL_OPENCL}" "$ENV{CONDA_PREFIX}" /opt/intel/oneapi/compiler/latest)
    file(GLOB intel "${root}/lib/libintelocl.so" "${root}/lib/*/libintelocl.so")
    if(intel)
      list(GET intel 0 intel)
      get_filename_component(folder "${program}" DIRECTORY)
      set(variables "OCL_ICD_VENDORS=${intel}" "LD_LIBRARY_PATH=${root}/lib" OCL_ICD_FILENAMES= TILEFIT_TEST_FULL=0
                    TILEFIT_TEST_DEVICE=cpu "TILEFIT_TEST_CACHE=${folder}/../intel-programs")
      list(JOIN variables "\;" variables)
      add_test_cases("On Intel's runtime: "
                     "--source-file=*/kernels/gemm*,*/kernels/cholesky*,*/complex_*,*/solve_*,*/repeat_*,*/element_*,*/variable_*,*/host_test*"
                     ENVIRONMENT "${variables}")
      break()
    endif()
  endforeach()
  if(NOT intel)
    add_test("Intel's runtime is installed where TILEFIT_INTEL_OPENCL says" false)
    set_tests_properties("Intel's runtime is installed where TILEFIT_INTEL_OPENCL says" PROPERTIES SKIP_RETURN_CODE 1)
  endif()
endif()
