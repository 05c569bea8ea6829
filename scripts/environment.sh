#!/bin/sh
# Usage: environment.sh PYTHON FOLDER REQUIREMENTS
# Makes FOLDER a virtual environment with these packages, unless it already is one.
set -eu

cmp -s "$3" "$2/requirements.txt" && exit 0
"$1" -m venv --clear "$2"
"$2/bin/pip" install --quiet --no-compile --disable-pip-version-check --requirement "$3"
cp "$3" "$2/requirements.txt"
