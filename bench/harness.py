"""What the benchmarks share: running the command, and printing tables."""

import csv
import json
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
PLANTS = ROOT / "bench" / "plants"
PRUDENT = Path(os.environ.get("PRUDENT_BUILD", ROOT / "build")) / "prudent"

REJECTED = 3  # the exit status when all was written, but the model is not to be used

Settings = Mapping[str, object]

# Table 1 of Webster and Flach, for the built-in cart-pole.
PAPER_SETTINGS: Settings = {
    "model": "{members: 4, hidden: [200, 200, 200], activation: relu, epochs: 50, batch: 32,"
    " learning_rate: 0.001, weight_decay: 0.00005, loss: one_step, holdout: 0.05}",
    "controller": "{search: cem, guard: false, horizon: 10, iterations: 5, population: 200,"
    " elite_ratio: 0.3, alpha: 0.1, particles: 12, uncertainty: total, beta: 0.2}",
}


def command(*words: object, settings: Settings | None = None) -> list[str]:
    flags = [f"--set={key}={value}" for key, value in (settings or {}).items()]
    return [str(word) for word in (PRUDENT, *words, *flags)]


def prudent(*words: object, settings: Settings | None = None) -> Any:
    """Runs the command, and returns its summary."""
    line = command(*words, "--json", "--quiet", "--force", settings=settings)
    done = subprocess.run(line, stdout=subprocess.PIPE)
    if done.returncode != REJECTED:
        done.check_returncode()
    return json.loads(done.stdout)


def measure(line: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    began = time.perf_counter()
    nothing = subprocess.DEVNULL
    process = subprocess.Popen(line, stdin=nothing, stdout=nothing, stderr=nothing)
    usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def read_columns(path: Path) -> dict[str, list[float]]:
    with path.open() as file:
        rows = list(csv.DictReader(file))
    return {name: [float(row[name]) for row in rows] for name in rows[0] if name != "status"}


def print_header(*titles: str) -> None:
    print_row(titles)
    print("|" + "---|" * len(titles))


def print_row(cells: Sequence[object]) -> None:
    texts = [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(texts) + " |", flush=True)
