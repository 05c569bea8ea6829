"""Planning in 16 bits beside `precision: full`, with the same models and starts.

python3 bench/precision.py [--seeds N]
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import numpy as np
from harness import PAPER_SETTINGS, Settings, print_header, print_row, prudent

WIDE: Settings = {"model.hidden": "[64, 64]", "model.steps": 3000, "plant.steps": 100}
CASES: dict[str, tuple[str, Settings]] = {
    "Cart-pole, as in the paper": ("cartpole", PAPER_SETTINGS),
    "Cart-pole, 64 units": ("cartpole", WIDE),
    "Pendulum, 64 units": ("pendulum", WIDE),
}


def compare(task: str, settings: Settings, seed: int) -> list[float]:
    """The rounding's share of the model's error, then each precision's return and hazards."""
    with tempfile.TemporaryDirectory() as folder:
        fit = {**settings, "evaluate.episodes": 0}
        prudent("run", task, "--seed", seed, "--out", folder, settings=fit)
        row = [float(np.load(Path(folder, "controller.npz"))["model/rounding"])]
        for precision in ("full", "auto"):
            trial = {"controller.precision": precision, "evaluate.episodes": 2}
            result = prudent("evaluate", folder, settings=trial)["evaluation"]
            row += [result["return"], sum(result["hazards"].values())]
    return row


def difference(before: tuple[float, ...], after: tuple[float, ...]) -> str:
    changes = [b - a for a, b in zip(before, after, strict=True)]
    error = statistics.stdev(changes) / len(changes) ** 0.5
    return f"{statistics.mean(changes):+.2g} ± {error:.2g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = parser.parse_args().seeds

    print_header("Task", "Worst share", "Return", "In 16 bits", "Hazard steps", "In 16 bits")
    for name, (task, settings) in CASES.items():
        rows = [compare(task, settings, seed) for seed in range(seeds)]
        shares, returns, hazards, rounded_returns, rounded_hazards = zip(*rows, strict=True)
        by_return = statistics.mean(returns), difference(returns, rounded_returns)
        by_hazard = statistics.mean(hazards), difference(hazards, rounded_hazards)
        print_row([name, max(shares), *by_return, *by_hazard])


if __name__ == "__main__":
    main()
