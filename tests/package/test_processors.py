"""Builds for other processors, run under QEMU."""

import json
import os
import platform
import shutil
import subprocess

import pytest
from conftest import BUILD, ROOT

ARM_LIBRARIES = BUILD / "arm64"
ARM_TESTS = [
    "kernels_algebra",
    "kernels_dense",
    "kernels_elementwise",
    "control_reference_moments",
    "core_basics",
]
TASK = ["run", ROOT / "examples/heater.yaml", "--set=model.steps=300", "--json", "--quiet"]


def run(*words, **options):
    return subprocess.check_output([str(word) for word in words], text=True, **options)


def build(name, targets, *flags):
    folder, env = BUILD / name, {**os.environ, "ARM_LIBRARIES": ARM_LIBRARIES}
    run("cmake", "-S", ROOT, "-B", folder, "-DPRUDENT_WERROR=ON", *flags, env=env)
    run("cmake", "--build", folder, "--parallel", os.cpu_count(), "--target", *targets)
    return folder


def compare_with_this_build(command, kernels, tmp_path):
    """Both fit about the same model, and both act alike with the other build's."""
    here = [BUILD / "prudent"]
    theirs = json.loads(run(*command, *TASK, "--threads=2", "--out", tmp_path / "theirs"))
    ours = json.loads(run(*here, *TASK, "--out", tmp_path / "ours"))
    assert theirs["verdict"] == ours["verdict"]
    assert theirs["kernels"] == kernels
    assert theirs["model"]["rmse"] == pytest.approx(ours["model"]["rmse"], rel=0.05)

    rows = "kelvin\n319.5\n"
    answers = [run(*each, "act", tmp_path / "theirs", input=rows) for each in (command, here)]
    first, second = (answer.splitlines()[1].split(",") for answer in answers)
    assert float(first[0]) == pytest.approx(float(second[0]), rel=1e-3)
    assert first[-1] == second[-1] == "ok"


def test_neon_agrees_with_the_reference_and_controls(tmp_path):
    if not (ARM_LIBRARIES / "complete").exists() or not shutil.which("aarch64-linux-gnu-gcc"):
        pytest.skip("`make test-all` fetches the compiler and the libraries for Arm")
    folder = build("aarch64", ["command", *ARM_TESTS], "--toolchain", ROOT / "cmake/aarch64.cmake")
    names = f"^({'|'.join(ARM_TESTS)})$"
    run(
        "ctest", "--test-dir", folder, "--no-tests=error", "--output-on-failure", "-j2", "-R", names
    )
    compare_with_this_build(
        ["qemu-aarch64", "-L", ARM_LIBRARIES, folder / "prudent"], "neon", tmp_path
    )


def test_the_portable_build_needs_no_extension_and_no_sleef(tmp_path):
    if platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"):
        pytest.skip("it needs an x86-64 machine and qemu-x86_64")
    flags = ["-DPRUDENT_PORTABLE=ON", "-DPRUDENT_TESTS=OFF", "-DCMAKE_C_FLAGS_RELEASE=-O1"]
    folder = build("portable", ["command"], *flags)
    assert "sleef" not in run("ldd", folder / "libprudent.so")
    assert "%ymm" not in run("objdump", "--disassemble", folder / "libprudent.so")
    compare_with_this_build(
        ["qemu-x86_64", "-cpu", "qemu64", folder / "prudent"], "portable", tmp_path
    )
