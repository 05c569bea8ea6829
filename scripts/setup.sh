#!/bin/sh
# Usage: setup.sh build|lint|test-all|coverage
# On Debian or Ubuntu, installs the packages that are missing, saying so first. Elsewhere it names
# what is missing.
set -eu

missing=""
names=""

# need PACKAGE WHAT CHECK...
need() {
    package=$1
    what=$2
    shift 2
    if ! "$@" >/dev/null 2>&1; then
        missing="$missing $package"
        names="$names
  $what"
    fi
}

has_header() {
    printf '#include <stdio.h>\n#include <%s>\n' "$1" | ${CC:-cc} ${CPPFLAGS:-} ${CFLAGS:-} -E -
}

has_python() {
    /usr/bin/python3 -c "import $1" || python3 -c "import $1"
}

if [ "$1" = build ]; then
    need "gcc libc6-dev" "a C11 compiler with OpenMP" has_header omp.h
    need cmake "CMake 3.22 or later" command -v cmake
    need pkg-config "pkg-config" command -v pkg-config
    need libyaml-dev "libyaml" pkg-config --exists yaml-0.1
    need libjansson-dev "Jansson" pkg-config --exists jansson
    need libzip-dev "libzip" pkg-config --exists libzip
    need zlib1g-dev "zlib" pkg-config --exists zlib
    need libsleef-dev "SLEEF" pkg-config --exists sleef
    need libcsv-dev "libcsv" has_header csv.h
    need librandom123-dev "Random123" has_header Random123/philox.h
    need libjs-chart.js "Chart.js 3 or 4, as /usr/local/share/javascript/chart.js/chart.min.js" \
        sh -c 'ls /usr/share/javascript/chart.js || ls /usr/local/share/javascript/chart.js'
    need libcmocka-dev "cmocka, for the tests" pkg-config --exists cmocka
    need "python3-pytest python3-numpy python3-yaml" \
        "Python 3 with pytest, NumPy and PyYAML, for the tests" has_python "pytest, numpy, yaml"
    need python3-venv "Python's venv module, for the tests" \
        has_python "pytest, numpy, yaml, ensurepip"
elif [ "$1" = test-all ]; then
    if [ "$(uname -m)" = x86_64 ]; then
        need qemu-user "QEMU's user-mode emulators" command -v qemu-aarch64
        need "gcc-aarch64-linux-gnu libc6-dev-arm64-cross" "GCC for 64-bit Arm" \
            sh -c 'echo "#include <stdio.h>" | aarch64-linux-gnu-gcc -E -'
    fi
    need "gcc-arm-none-eabi libnewlib-arm-none-eabi" "GCC and newlib for bare Arm processors" \
        sh -c 'echo "#include <math.h>" | arm-none-eabi-gcc -E -'
    need qemu-system-arm "QEMU's Arm boards" command -v qemu-system-arm
    need chromium "Chromium" command -v chromium
    need "clang libomp-dev libclang-rt-dev" "clang, with OpenMP and its sanitizers" \
        sh -c 'echo "#include <omp.h>
               int main(void) {}" | clang -fopenmp -fsanitize=thread -x c - -o /dev/null'
elif [ "$1" = coverage ]; then
    need gcovr "gcovr" command -v gcovr
else
    need clang-format "clang-format" command -v clang-format
    need "clang-tidy libomp-dev" "clang-tidy, with OpenMP's header" \
        sh -c 'command -v clang-tidy && ls /usr/lib/llvm-*/lib/clang/*/include/omp.h'
    need python3-venv "Python's venv module" python3 -c "import ensurepip"
fi

[ -n "$missing" ] || exit 0
if ! command -v apt-get >/dev/null; then
    echo "These are missing. Install them, with their headers, and try again:$names" >&2
    exit 1
fi

echo "Installing missing system packages with apt-get:$missing" >&2
as_root=""
if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "That needs root. As root, run: apt-get update && apt-get install$missing" >&2
        exit 1
    fi
    as_root=sudo
fi
$as_root apt-get update -qq || echo "apt-get update failed; trying the lists that are here." >&2
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
