#!/usr/bin/env bash
# Each sample of C, C++ or CMake in the manual must stand, line by line, in a file that the tests build.
# Usage: samples_test.sh SOURCE_DIR
set -euo pipefail
cd "$1"
unindented() { sed 's/^ *//; /^$/d'; }
built=$(cat apps/examples/*.c* apps/examples/CMakeLists.txt tests/packages/fetching.cmake | unindented)
samples=$(sed -nE '/^```(c|cpp|cmake)$/,/^```$/{/^```/!p}' README.md docs/*.md | unindented)
test -n "$samples"
if grep -vxF -e "$built" <<<"$samples"; then
  echo "These lines of the manual are in no example"
  exit 1
fi
