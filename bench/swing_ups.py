"""Swing-ups learnt online by policy search, over many seeds.

python3 bench/swing_ups.py [--seeds N] [--first SEED] [--set KEY=VALUE]... [PLANT]...
"""

import argparse
import math
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from harness import PLANTS, Settings, print_header, print_row, prudent, read_columns

Row = Mapping[str, float]

# An episode succeeds if the plant is up for this many decisions at its end.
HELD = 10


def near_upright(*angles: str) -> Callable[[Row], bool]:
    return lambda row: all(abs(math.remainder(row[name], math.tau)) < 0.3 for name in angles)


def tip_within_8_cm(row: Row) -> bool:
    across, down = row["x"] + 0.5 * math.sin(row["theta"]), 0.5 + 0.5 * math.cos(row["theta"])
    return math.hypot(across, down) < 0.08


class Plant(NamedTuple):
    task: str | Path
    is_up: Callable[[Row], bool]


SWING_UPS = {
    "pendulum": Plant("pendulum-robust", near_upright("theta")),
    "cartpole": Plant("cartpole-swingup", tip_within_8_cm),
    "reaction-wheel": Plant(PLANTS / "reaction-wheel.yaml", near_upright("lean")),
    "double-pendulum": Plant(PLANTS / "double-pendulum.yaml", near_upright("inner", "outer")),
}


def share_held(episodes: Path, is_up: Callable[[Row], bool]) -> float:
    columns = read_columns(episodes)
    held: dict[float, list[bool]] = {}
    for values in zip(*columns.values(), strict=True):
        row = dict(zip(columns, values, strict=True))
        held.setdefault(row["episode"], []).append(is_up(row))
    return statistics.mean(all(flags[-HELD:]) for flags in held.values())


class Run(NamedTuple):
    summary: Any
    held: float  # the share of its episodes
    seconds: float


def learn(plant: Plant, seed: int, folder: Path, settings: Settings) -> Run:
    began = time.perf_counter()
    flags = ("--seed", seed, "--threads", 1, "--out", folder)
    summary = prudent("run", plant.task, *flags, settings={"evaluate.perturb": 0, **settings})
    seconds = time.perf_counter() - began
    return Run(summary, share_held(folder / "episodes.csv", plant.is_up), seconds)


def succeeded(run: Run) -> bool:
    return run.held >= 0.9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plants", nargs="*", default=["cartpole", "reaction-wheel"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    settings = dict(assignment.split("=", 1) for assignment in arguments.set)
    seeds = range(arguments.first, arguments.first + arguments.seeds)

    print_header("Plant", "Experience, s", "Seeds that hold", "Held, by seed", "Seconds a seed")
    for name in arguments.plants:
        with tempfile.TemporaryDirectory() as folder:
            runs = [learn(SWING_UPS[name], seed, Path(folder), settings) for seed in seeds]
        print_row(
            [
                name,
                runs[0].summary["learn"]["plant_seconds"],
                f"{sum(map(succeeded, runs))} of {len(runs)}",
                " ".join(f"{run.held:g}" for run in runs),
                statistics.mean(run.seconds for run in runs),
            ]
        )


if __name__ == "__main__":
    main()
