#!/usr/bin/env bash
# Installs a build, moves the prefix, and builds and runs the examples against it with CMake and with pkg-config.
# Usage: package_test.sh BUILD_DIR SOURCE_DIR
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TILEFIT_DB="$work/none.db" TILEFIT_CACHE="$work/cache"

cmake --install "$1" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/prefix"
"$work/prefix/bin/tilefit" devices | grep 'opencl:0'

cmake -S "$2/apps/examples" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build "$work/build" >/dev/null
"$work/build/tilefit-minimal" | grep '^512 from gemm_'

libraries=$(dirname "$(find "$work/prefix" -name libtilefit.so)")
read -ra flags <<<"$(PKG_CONFIG_PATH="$libraries/pkgconfig" pkg-config --cflags --libs tilefit)"
cc -std=c99 -pedantic-errors "$2/apps/examples/opencl_gemm.c" "${flags[@]}" -lOpenCL -o "$work/gemm"
test "$(LD_LIBRARY_PATH="$libraries" "$work/gemm")" = $'14 32\n32 77'

# The library exports its C interface alone, and links no driver and nothing of the command's.
test -z "$(nm -D --defined-only "$libraries/libtilefit.so" | grep -v ' tilefit_')"
test -z "$(readelf -d "$libraries/libtilefit.so" | grep -iE 'NEEDED.*(boost|opencl|cuda)')"
