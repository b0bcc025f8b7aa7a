#!/usr/bin/env bash
# CTest must call a test case failed if it fails, also after it has said that it skips.
# Usage: runner_test.sh PROGRAM DISCOVER_CMAKE
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
printf 'set(program [[%s]])\ninclude([[%s]])\n' "$1" "$2" >"$work/CTestTestfile.cmake"

TILEFIT_TEST_PLANTED=1 ctest --test-dir "$work" --tests-regex '^planted' >"$work/report" || true
cat "$work/report"
grep -q 'planted skip \.* *\*\*\*Skipped' "$work/report"
grep -q 'planted failure after a skip \.* *\*\*\*Failed' "$work/report"
