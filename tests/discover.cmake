# Run by CTest: makes each test case of `program` a test of its own.
cmake_policy(VERSION 3.25)
function(add_test_cases filter)
  execute_process(COMMAND "${program}" --list-test-cases --no-version ${filter} OUTPUT_VARIABLE listing
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" names "${listing}")
  list(FILTER names EXCLUDE REGEX "^(\\[doctest\\]|=====|$)")
  if(NOT names)
    message(FATAL_ERROR "${program} lists no test case for ${filter}")
  endif()
  foreach(name IN LISTS names)
    string(REPLACE "," "\\," pattern "${name}")
    add_test("${name}" "${program}" "--test-case=${pattern}")
    set_tests_properties("${name}" PROPERTIES TIMEOUT 1800 SKIP_REGULAR_EXPRESSION "MESSAGE: skipped"
                         FAIL_REGULAR_EXPRESSION "test cases: +0 " ${ARGN})
  endforeach()
endfunction()

add_test_cases(--test-suite-exclude=alone)
# These take the timing lock or have deadlines, so nothing runs beside them.
add_test_cases(--test-suite=alone RUN_SERIAL ON)
