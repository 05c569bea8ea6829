"""Runs the commands and the Python that the manual shows, a page at a time."""

import os
import re
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

# The guide has a test of its own, which also reads what the commands print.
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").glob("*.md")) - {ROOT / "docs/guide.md"})]

# Building and installing have their own tests too. Benchmarks are long, and Slurm is not at hand.
ELSEWHERE = re.compile(r"^(make |cmake |pip |python3 bench/)|dask_jobqueue", re.MULTILINE)


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return "".join(block for block in found if not ELSEWHERE.search(block))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "sh") + blocks(p, "python")], ids=lambda p: p.name
)
def test_a_page_works_as_written(page, tmp_path):
    for name in ("examples", "bench"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(BUILD)
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    for line in (["sh", "-ec", blocks(page, "sh")], [sys.executable, "-c", blocks(page, "python")]):
        done = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
