import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PRUDENT_BUILD", ROOT / "build"))
SHARED = ROOT.parent / "shared"

# Flags that leave the papers' experiments whole, but far too small to learn anything.
TINY_REPRODUCTIONS = {
    "uncertainty-planning": [
        "--quick",
        "--set=model={hidden: [8], epochs: 2, loss: one_step}",
        "--set=controller.population=16",
        "--set=controller.horizon=5",
        "--set=data.collect=300",
        "--set=plant.steps=10",
    ],
    "robust-policy": [
        "--seeds=1",
        "--set=learn.episodes=2",
        "--set=model.epochs=5",
        "--set=controller.epochs=3",
        "--set=controller.basis=4",
        "--set=plant.steps=24",
        "--set=evaluate.episodes=2",
    ],
}


class Prudent:
    """Runs the command in a scratch folder, on one thread unless asked for more."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, status=0, stdin=None, env=None):
        done = subprocess.run(
            [BUILD / "prudent", *map(str, words)],
            cwd=self.folder,
            input=stdin,
            env={**os.environ, "OMP_NUM_THREADS": "1", **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=280,
        )
        assert status in (None, done.returncode), done.stderr
        return done

    def json(self, *words, **settings):
        """Keywords become --set flags, with __ for a dot."""
        flags = [f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()]
        return json.loads(self(*words, *flags, "--json", "--quiet").stdout)

    def refuses(self, *words, stdin=None):
        done = self(*words, status=2, stdin=stdin)
        assert done.stdout == ""
        return done.stderr

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name


@pytest.fixture
def prudent(tmp_path):
    return Prudent(tmp_path)


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is not here")
    return SHARED / name


def pytest_sessionfinish(session):
    """CTest shows a file as skipped only by its exit status."""
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if session.exitstatus == 0 and "skipped" in stats and "passed" not in stats:
        session.exitstatus = 77
