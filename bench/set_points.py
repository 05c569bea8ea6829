"""Set points from a log alone, with default settings, on plants in awkward units.

python3 bench/set_points.py [--seeds N] [--noise SHARE] [--set KEY=VALUE]... [PLANT]...
"""

import argparse
import random
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import PLANTS, Settings, print_header, print_row, prudent, read_columns


class Plant(NamedTuple):
    states: tuple[str, ...]
    held: str
    start: float
    target: float


SET_POINTS = {
    "oven": Plant(("element", "wall"), "wall", 390, 520),
    "stage": Plant(("position", "speed"), "position", 1200, 1320),
    "fan": Plant(("rpm",), "rpm", 2500, 5200),
    "tanks": Plant(("upper", "lower"), "lower", 0.35, 0.55),
    "beam": Plant(("ball", "roll", "tilt"), "ball", -15, 12),
}


class Outcome(NamedTuple):
    error: float  # the worst over the last third of an episode, as a share of the move
    total: float
    horizon: int


def add_sensor_noise(log: Path, states: tuple[str, ...], share: float, seed: int) -> None:
    columns, draw = read_columns(log), random.Random(seed)
    for state in states:
        sd = share * statistics.pstdev(columns[state])
        columns[state] = [value + draw.gauss(0, sd) for value in columns[state]]
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    log.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def hold(name: str, seed: int, noise: float = 0, settings: Settings | None = None) -> Outcome:
    """Logs the plant, fits to that log, and tries the controller."""
    plant, task = SET_POINTS[name], PLANTS / f"{name}.yaml"
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.csv"
        prudent("collect", task, "--seed", seed, "--out", log)
        add_sensor_noise(log, plant.states, noise, seed)
        changes = {"data.files": log, "evaluate.episodes": 1, f"start.{plant.held}": plant.start}
        changes.update(settings or {})
        summary = prudent("run", task, "--seed", seed, "--out", folder, settings=changes)
        path = read_columns(Path(folder) / "episodes.csv")[plant.held]
    misses = [abs(value - plant.target) for value in path]
    return Outcome(
        max(misses[2 * len(misses) // 3 :]) / misses[0],
        summary["evaluation"]["return"],
        summary["controller"]["horizon"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plants", nargs="*", default=list(SET_POINTS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--noise", type=float, default=0, help="SD, as a share of each state's")
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    settings = dict(assignment.split("=", 1) for assignment in arguments.set)

    print_header("Plant", "Horizon", "Median error, %", "Worst error, %", "Return")
    for name in arguments.plants:
        outcomes = [hold(name, seed, arguments.noise, settings) for seed in range(arguments.seeds)]
        errors = [100 * outcome.error for outcome in outcomes]
        horizon = statistics.median(outcome.horizon for outcome in outcomes)
        total = statistics.mean(outcome.total for outcome in outcomes)
        print_row([name, horizon, statistics.median(errors), max(errors), total])


if __name__ == "__main__":
    main()
