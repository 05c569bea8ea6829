#!/bin/sh
# The share of the library's lines that `make test` runs.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh build
scripts/setup.sh coverage
jobs=$(getconf _NPROCESSORS_ONLN)
cmake -S . -B build/coverage -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="-O2 --coverage" >/dev/null
cmake --build build/coverage --parallel "$jobs"

# The first writes no counts from its children, and the second limits the size of files.
(cd build/coverage && ctest --parallel "$jobs" --label-exclude slow \
    --exclude-regex 'faults_allocation|faults_interruptions')
gcovr --root . --filter src/ --object-directory build/coverage build/coverage
