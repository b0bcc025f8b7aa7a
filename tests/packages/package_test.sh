#!/usr/bin/env bash
# Gets tilefit in one of the ways that users do, and runs programs with it, outside the checkout, on tuned winners.
# Usage: package_test.sh prefix|deb|wheel|fetch BUILD_DIR SOURCE_DIR
set -euo pipefail
way=$1 build=$2 source=$3
if [ "$way" != prefix ] && [ "${TILEFIT_TEST_FULL:-}" != 1 ]; then
  echo "skipped: it is for the full run"
  exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export TILEFIT_DB="$work/tuning.db" TILEFIT_CACHE="$work/cache" TILEFIT_DEVICE=cpu
cp -r "$source/apps/examples" examples

# runs_tuned COMMAND MINIMAL_EXAMPLE
runs_tuned() {
  "$2" | grep '^512 from gemm_.*, default$'
  local budget  # A slow machine may need more.
  for budget in 8 30 120 480; do "$1" tune --device cpu --shape 128x512x256 --budget "$budget" && break; done
  "$2" | grep '^512 from gemm_.*, tuned$'
}

serves_examples() {
  local prefix=$1 libraries flags
  cmake -S examples -B built -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  cmake --build built >/dev/null
  runs_tuned "$prefix/bin/tilefit" built/tilefit-minimal

  test "$(TILEFIT_OFFLOAD=always TILEFIT_LOG=1 built/tilefit-drop-in 2>log)" = $'7 15\n10 22'
  grep 'op=gemm type=f64 .* origin=' log

  if "$prefix/bin/tilefit" devices | grep '^cuda:0'; then
    test "$(built/tilefit-cuda-solve)" = "1 2"
  elif [ -e built/tilefit-cuda-solve ]; then
    { built/tilefit-cuda-solve 2>&1 || true; } | grep '^no CUDA device'
  fi

  libraries=$(dirname "$(find "$prefix" -name libtilefit.so)")
  read -ra flags <<<"$(PKG_CONFIG_PATH="$libraries/pkgconfig" pkg-config --cflags --libs tilefit)"
  cc -std=c99 -pedantic-errors examples/opencl_gemm.c "${flags[@]}" -lOpenCL -o gemm
  test "$(LD_LIBRARY_PATH="$libraries" ./gemm)" = $'14 32\n32 77'

  gzip -dcf "$prefix"/share/man/man1/tilefit.1* | groff -man -Tascii -ww -P-cbou >manual 2>warnings
  test ! -s warnings
  grep -e '--compile-timeout TIME' manual
}

# A repository of the tree as it is now, committed or not.
make_origin() {
  git init -q --initial-branch=main origin
  git -C origin --work-tree="$source" add -A
  git -C origin -c user.name=test -c user.email=test@example.invalid commit -qm tilefit
}

# serves_python WHAT_TO_INSTALL: in a fresh environment, whose folder has a space in its name.
serves_python() {
  local environment="$work/an environment"
  rm -rf "$environment" "$TILEFIT_DB" calls.csv
  python3 -m venv "$environment"
  "$environment/bin/pip" install -q "$1"
  # Nothing but the C and C++ runtimes comes from the system.
  ldd "$environment"/lib/*/site-packages/tilefit/bin/tilefit >needed
  if grep '=>' needed | grep -vF "$environment" | grep -vE 'lib(c|m|gcc_s|stdc\+\+)\.so'; then exit 1; fi
  local example=("$environment/bin/python" examples/gaussian_process.py --points 200)
  TILEFIT_RECORD=calls.csv "${example[@]}" | grep '^length scale 0\.[23]'
  local budget
  for budget in 15 60 240; do
    "$environment/bin/tilefit" tune --device cpu --workload calls.csv --op potrf --budget "$budget" && break
  done
  TILEFIT_LOG=1 "${example[@]}" 2>&1 | grep 'op=potrf .* origin=tuned'
  TILEFIT_OFFLOAD=always "$environment/bin/tilefit" run --summary -- "$environment/bin/python" \
    -c 'import numpy; numpy.linalg.cholesky(numpy.eye(200))' 2>&1 | grep 'potrf f64 *taken'
}

case $way in
  wheel)
    make_origin
    CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
    export CMAKE_BUILD_PARALLEL_LEVEL SKBUILD_BUILD_DIR=build
    # pip keeps the wheel that it builds from a named commit, so one build serves both ways.
    export PIP_CACHE_DIR="$work/pip"
    unset PIP_NO_CACHE_DIR
    serves_python "git+file://$work/origin@$(git -C origin rev-parse HEAD)"
    rm -rf origin
    serves_python "$(find pip -name 'tilefit-*.whl')"
    ;;
  prefix)
    cmake --install "$build" --prefix first >/dev/null
    mv first moved
    serves_examples "$work/moved"
    ;;
  deb)
    cpack --config "$build/CPackConfig.cmake" -B packages
    dpkg-deb --field packages/tilefit_*.deb Depends | grep libsqlite3 | grep -v mpi
    dpkg-deb --extract packages/tilefit_*.deb root
    serves_examples "$work/root/usr"
    ;;
  fetch)
    make_origin
    cp "$source/tests/packages/fetching.cmake" examples/CMakeLists.txt
    cmake -S examples -B built -DURL="file://$work/origin" >/dev/null
    cmake --build built --parallel "$(nproc)" >/dev/null
    test -d built/_deps/tilefit-build/dispatch
    for unwanted in built/_deps/tilefit-build/{tuner,apps,tests} built/CPackConfig.cmake; do test ! -e "$unwanted"; done
    runs_tuned "$build/bin/tilefit" built/minimal
    ;;
  *) exit 2 ;;
esac
