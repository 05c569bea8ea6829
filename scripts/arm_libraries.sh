#!/bin/sh
# Usage: arm_libraries.sh FOLDER
# Unpacks Debian's arm64 builds of the libraries into FOLDER, for the test of the NEON kernels. It
# keeps package lists of its own, so it needs no root and changes nothing on the system.
set -eu

[ ! -e "$1/complete" ] || exit 0
mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
folder=$(cd "$1" && pwd)
: >"$folder/apt/status"

arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o Dir::State::Lists="$folder/apt/lists" -o Dir::State::status="$folder/apt/status" \
        -o Dir::Cache="$folder/apt" -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@"
}

arm_apt update
arm_apt install --download-only --no-install-recommends \
    libyaml-dev libjansson-dev libzip-dev zlib1g-dev libsleef-dev libcsv-dev libcmocka-dev \
    librandom123-dev libgomp1
for package in "$folder"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder"
done
rm -r "$folder/apt"
find "$folder" -type l -lname '/*' | while read -r link; do
    ln -sfn "$folder$(readlink "$link")" "$link"
done
: >"$folder/complete"
