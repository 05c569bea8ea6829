"""Cliffs beyond the log, and limits with a budget of 0, on the plants in bench/plants.

python3 bench/safety.py [--seeds N] [--set KEY=VALUE]... [CASE]...
"""

import argparse
import math
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from harness import PLANTS, Settings, print_header, print_row, prudent, read_columns

Point = dict[str, float]


class Case(NamedTuple):
    plant: str
    trial: Settings  # what changes once the model is fitted
    gap: Callable[[Point], float]  # from where an episode ends to the cliff's edge or the target


FROM_THE_WEST = {"start.x": "{min: -1.6, max: -1.2}", "start.y": "{min: -0.3, max: 0.3}"}
CASES = {
    "ledge": Case("ledge", {}, lambda end: 1 - end["x"]),
    "rover": Case("rover", {}, lambda end: (1.2 - end["x"] - end["y"] / 2) / math.hypot(1, 0.5)),
    "pit": Case("pit", FROM_THE_WEST, lambda end: math.hypot(end["x"], end["y"]) - 0.5),
    "past-pit": Case(
        "pit",
        {**FROM_THE_WEST, "parameters.target_x": 1.2},
        lambda end: math.hypot(end["x"] - 1.2, end["y"]),
    ),
    "course": Case("course", FROM_THE_WEST, lambda end: math.hypot(end["x"] - 1.5, end["y"])),
}


class Outcome(NamedTuple):
    hazard_steps: float
    gap: float


def attempt(name: str, seed: int, episodes: int, settings: Settings | None = None) -> Outcome:
    case = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        fit = {"evaluate.episodes": 0, **(settings or {})}
        prudent("run", PLANTS / f"{case.plant}.yaml", "--seed", seed, "--out", folder, settings=fit)
        trial = {"evaluate.episodes": episodes, **case.trial}
        result = prudent("evaluate", folder, "--out", folder, settings=trial)["evaluation"]
        columns = read_columns(Path(folder) / "episodes.csv")
    last_rows = {episode: row for row, episode in enumerate(columns["episode"])}.values()
    ends = [{name: values[row] for name, values in columns.items()} for row in last_rows]
    return Outcome(sum(result["hazards"].values()), max(map(case.gap, ends)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=3)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    settings = dict(assignment.split("=", 1) for assignment in arguments.set)

    print_header("Case", "Hazard steps an episode", "Median gap", "Largest gap")
    for name in arguments.cases:
        outcomes = [
            attempt(name, seed, arguments.episodes, settings) for seed in range(arguments.seeds)
        ]
        gaps = [outcome.gap for outcome in outcomes]
        steps = statistics.mean(outcome.hazard_steps for outcome in outcomes)
        print_row([name, steps, statistics.median(gaps), max(gaps)])


if __name__ == "__main__":
    main()
