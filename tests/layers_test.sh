#!/usr/bin/env bash
# check-layers fails on each way of asking which operation a problem has, except in an operation's own folder.
# Usage: layers_test.sh SOURCE_FOLDER
set -euo pipefail
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r "$1"/{include,base,device,db,kernels,dispatch,tuner,apps,python} "$copy"
for line in 'p.op == ops::gemm' 'ops::trsm != p.op' 'p.op->name == "gemm"' 'name_of(p.op) != "potrf"' '"gemm" == row.op'; do
  for file in tuner/tune.cpp kernels/core/layout.cpp dispatch/api/blas_style_calls.cpp; do
    echo "$line" >>"$copy/$file"
    if "$1/scripts/check-layers" "$copy" >/dev/null 2>&1; then
      echo "check-layers passes '$line' in $file" >&2
      exit 1
    fi
    cp "$1/$file" "$copy/$file"
  done
  echo "$line" >>"$copy/kernels/solve/trsm.cpp"
done
"$1/scripts/check-layers" "$copy"
