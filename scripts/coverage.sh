#!/bin/sh
# The share of the library's lines that `make test` runs.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh build
scripts/setup.sh coverage
jobs=$(getconf _NPROCESSORS_ONLN)

# Atomic counts would be ten times as slow, so OpenMP gets one thread instead.
cmake -S . -B build/coverage -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS="-O3 --coverage -fprofile-update=single" >/dev/null
cmake --build build/coverage --parallel "$jobs"
find build/coverage -name '*.gcda' -delete

# Of the tests left out, one needs real threads, and the other limits the size of files.
(cd build/coverage && OMP_THREAD_LIMIT=1 ctest --parallel "$jobs" --label-exclude slow \
    --exclude-regex 'control_allocation|faults_interruptions')

# A sweep's threads can still upset a count.
gcovr --gcov-ignore-parse-errors --root . --filter src/ --object-directory build/coverage build/coverage
