import os
import subprocess

from conftest import BUILD, ROOT


def run(*words, **options):
    return subprocess.check_output([str(word) for word in words], text=True, **options)


def test_a_separate_project_links_the_installed_package(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    run(prefix / "bin/prudent", "run", ROOT / "examples/heater.yaml", "--out", tmp_path / "out")

    run("cmake", "-S", ROOT / "examples", "-B", tmp_path / "b", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "b")
    by_cmake = run(tmp_path / "b/control_loop", tmp_path / "out/controller.npz")
    assert abs(float(by_cmake.splitlines()[-1].split()[0]) - 330) < 0.5
    assert "Evaluation  return" in run(tmp_path / "b/callbacks")

    folder = next(prefix.rglob("pkgconfig"))
    env = {**os.environ, "PKG_CONFIG_PATH": folder, "LD_LIBRARY_PATH": folder.parent}
    flags = run("pkg-config", "--cflags", "--libs", "prudent", env=env).split()
    source = ROOT / "examples/control_loop.c"
    run("cc", "-std=c11", "-pedantic", "-Werror", source, *flags, "-o", tmp_path / "loop")
    assert run(tmp_path / "loop", tmp_path / "out/controller.npz", env=env) == by_cmake


def test_the_library_exports_only_its_own_names_and_never_prints_or_exits():
    def names(flag):
        lines = run("nm", "--dynamic", flag, BUILD / "libprudent.so").splitlines()
        return {line.split()[-1].split("@")[0] for line in lines}

    assert all(name.startswith("prudent_") for name in names("--defined-only"))
    banned = {"exit", "abort", "printf", "puts", "perror", "stdout", "stderr", "__assert_fail"}
    assert not names("--undefined-only") & banned
