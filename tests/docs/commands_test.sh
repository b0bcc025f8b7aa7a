#!/usr/bin/env bash
# Types the commands of the README and of the tutorial into a shell, as a new user with an empty home folder would, and
# runs their samples of Python. samples_test.sh sees to those of C and C++.
# Usage: commands_test.sh SOURCE_DIR
set -euo pipefail
if [ "${TILEFIT_TEST_FULL:-}" != 1 ]; then
  echo "skipped: it is for the full run"
  exit 77
fi
cd "$1"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CONFIG_HOME=${XDG_CONFIG_HOME:-$HOME/.config} HOME=$work SKBUILD_BUILD_DIR="$PWD/build/wheel"
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
export CMAKE_BUILD_PARALLEL_LEVEL
unset XDG_DATA_HOME XDG_CACHE_HOME TILEFIT_DB TILEFIT_CACHE TILEFIT_SITE_DB

# Leaves what it printed in $work/output. scripts/test is what runs this test.
follow() {
  awk '/^```sh$/ { in_block = 1; next }
       /^```python$/ { in_block = 1; is_python = 1; print "python <<\"END\""; next }
       /^```$/ { if (is_python) print "END"; in_block = is_python = 0 }
       in_block && !/^scripts\/test/' "$1" >"$work/commands"
  bash -euxo pipefail "$work/commands" </dev/null 2>&1 | tee "$work/output"
}
expect() { grep -qE "$1" "$work/output" || { echo "Nothing printed matches: $1" && exit 1; }; }

follow README.md
expect '^Next: '
expect '^True$'

rm -rf "$work/.local"
follow docs/tutorial.md
expect 'the first weight is 3\.00$'
expect "for the workload's [0-9]+ calls"
expect 'origin +tuned, match exact'
expect 'origin +imported, match exact'
expect '^No difference\.'
test -s "$work/tilefit-tutorial/report.html"
