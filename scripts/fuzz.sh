#!/bin/sh
# Usage: fuzz.sh [SECONDS [TARGET...]]
# Runs libFuzzer on each reader under ASan and UBSan. The corpus and any findings stay in build/fuzz.
set -eu
cd "$(dirname "$0")/.."
seconds=${1:-600}
[ $# -gt 1 ] && shift || set -- formula task log controller act

scripts/setup.sh build
scripts/setup.sh test-all
cmake -S . -B build/fuzz -DCMAKE_C_COMPILER=clang -DPRUDENT_SANITIZE=ON -DPRUDENT_FUZZ=ON \
    -DPRUDENT_PORTABLE=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="-O1 -g1" >/dev/null
for target; do
    cmake --build build/fuzz --parallel "$(getconf _NPROCESSORS_ONLN)" --target "fuzz_$target"
    mkdir -p "build/fuzz/corpus/$target"
    "build/fuzz/tests/fuzz/fuzz_$target" -max_total_time="$seconds" -timeout=10 \
        -artifact_prefix="build/fuzz/$target-" "build/fuzz/corpus/$target" "tests/fuzz/seeds/$target"
done
