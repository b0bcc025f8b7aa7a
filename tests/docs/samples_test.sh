#!/usr/bin/env bash
# Each sample of C, C++ or CMake in the manual must stand, line by line, in a file that the tests build. The references
# must name every public function.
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

missing=0
lists() { grep -qF "\`$2" "$1" || { echo "$1 lacks $2" && missing=1; }; }
for name in $(grep -oE '^TILEFIT_API .*\(' include/tilefit/tilefit.h | grep -oE 'tilefit_[a-z_]+\($' | tr -d '('); do
  lists docs/c-reference.md "${name/tilefit_prepare_/tilefit_}"
done
for name in $(sed -n '/^__all__/,/^]/s/^ *"\(.*\)",$/\1/p' python/tilefit/__init__.py); do lists docs/python-reference.md "$name"; done
exit $missing
