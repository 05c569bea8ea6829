"""scikit-build-core's backend, with the native libraries copied into each wheel.

auditwheel gives the copies names of their own, so they cannot clash with another package's.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, build.build_wheel(folder, config_settings, metadata_directory))
        whole = Path(folder, "whole")
        repair = [sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", str(whole)]
        subprocess.run([*repair, str(plain)], check=True)
        (wheel,) = whole.iterdir()
        shutil.copy(wheel, wheel_directory)
        return wheel.name
