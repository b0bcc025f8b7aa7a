#!/usr/bin/env bash
# A library exports the listed symbols and no others, and links no driver and nothing of the command's. A symbol that was
# released stays in the list for good.
# Usage: symbols_test.sh LIBRARY LIST
set -euo pipefail
nm -D --defined-only --format=just-symbols "$1" | LC_ALL=C sort | diff -u "$2" -
needed=$(readelf -d "$1" | grep NEEDED)
! grep -iE 'boost|opencl|cuda|cublas|cusolver|mpi' <<<"$needed"
