"""Installs the Python package in each of three ways, in clean environments outside the checkout.

PRUDENT_TORCH may name a Python that has PyTorch, which is too large to fetch here.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import ROOT

MAIN_JOB = """
import json, multiprocessing, prudent

def act(_):
    return controller.clone().act([319.5]).item()

controller = prudent.run("heater.yaml", settings={"model.steps": 300}, threads=2).controller
here = act(None)
beside()
with multiprocessing.get_context("fork").Pool(2) as pool:
    forked = pool.map_async(act, range(2)).get(60)
paths = {line.split()[-1] for line in open("/proc/self/maps")}
reached = controller.predict([319.5], [here]).mean.item()
print(json.dumps({"actions": [here, *forked], "reached": reached, "paths": list(paths)}))
"""

# Each starts a team of threads from an OpenMP of its own.
NEIGHBOURS = {
    "sklearn": "import sklearn.cluster, numpy\n"
    "def beside(): sklearn.cluster.KMeans(3).fit(numpy.random.rand(5000, 4))\n",
    "torch": "import torch\ndef beside(): assert torch.ones(10**6).exp().sum() > 0\n",
}


def run(*words, folder, **variables):
    hidden = ("PYTHONPATH", "LD_LIBRARY_PATH", "OMP_NUM_THREADS")
    env = {name: value for name, value in os.environ.items() if name not in hidden} | variables
    return subprocess.check_output([*map(str, words)], cwd=folder, env=env, text=True)


def install(folder, *requirements, base=None, **variables):
    inherited = ["--system-site-packages"] if base else []
    run(base or sys.executable, "-m", "venv", *inherited, "env", folder=folder)
    run("env/bin/pip", "install", "-q", "--no-compile", *requirements, folder=folder, **variables)
    for name in "heater.yaml", "heater.csv":
        shutil.copy(ROOT / "examples" / name, folder)
    return folder


def main_job(folder, first="def beside(): pass\n"):
    found = json.loads(run("env/bin/python", "-c", first + MAIN_JOB, folder=folder))
    assert len(set(found["actions"])) == 1 and abs(found["reached"] - 320) < 0.1
    return found


def assert_works(folder):
    paths = [Path(path) for path in main_job(folder)["paths"]]
    for library in "prudent", "yaml", "jansson", "zip", "sleef", "csv", "gomp":
        loaded = [path for path in paths if path.name.startswith(f"lib{library}")]
        assert loaded and all(folder in path.parents for path in loaded), library
    words = "run", "heater.yaml", "--set=model.steps=300", "--json", "--quiet"
    assert json.loads(run("env/bin/prudent", *words, folder=folder))["verdict"] == "trust"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = install(tmp_path_factory.mktemp("built"), "build")
    run("env/bin/python", "-m", "build", "--outdir", "dist", ROOT, folder=folder)
    return next(folder.glob("dist/*.tar.gz")), next(folder.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def installed(built, tmp_path_factory):
    return install(tmp_path_factory.mktemp("wheel"), built[1], "scikit-learn", "mypy")


def test_the_wheel_carries_its_libraries_its_command_and_its_types(built, installed):
    assert "-py3-none-manylinux" in built[1].name
    assert_works(installed)
    script = "import prudent\nreveal_type(prudent.run('pendulum').controller.period)"
    assert "float" in run("env/bin/mypy", "--strict", "-c", script, folder=installed)


@pytest.mark.parametrize("name", NEIGHBOURS)
def test_it_works_beside_another_openmp_in_either_order(name, built, installed, tmp_path):
    if name == "torch":
        base = os.environ.get("PRUDENT_TORCH") or pytest.skip("PRUDENT_TORCH is not set")
        installed = install(tmp_path, built[1], base=base)
    alone = main_job(installed)["actions"]
    for first in "", "import prudent\n":
        assert main_job(installed, f"{first}{NEIGHBOURS[name]}beside()\n")["actions"] == alone


@pytest.mark.parametrize("source", ["archive", "git"])
def test_it_installs_from_source(source, built, tmp_path):
    requirement = built[0]
    if source == "git":
        with tarfile.open(built[0]) as archive:
            archive.extractall(tmp_path / "source")
        repository = next((tmp_path / "source").iterdir())
        author = "-c", "user.name=test", "-c", "user.email=test@localhost"
        for words in ["init", "-q"], ["add", "."], [*author, "commit", "-q", "-m", "Import"]:
            run("git", *words, folder=repository)
        requirement = f"git+file://{repository}"

    # The wheel above was built in full. With less optimisation these take half as long.
    assert_works(install(tmp_path, requirement, CMAKE_ARGS="-DCMAKE_C_FLAGS_RELEASE=-Og"))
