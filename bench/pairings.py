"""Each model under each controller, with default settings.

python3 bench/pairings.py [--seeds N] [--set KEY=VALUE]... [TASK]...
"""

import argparse
import itertools
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import PLANTS, Settings, print_header, print_row, prudent

TASKS: dict[str, tuple[str | Path, Settings]] = {
    "oven": (PLANTS / "oven.yaml", {}),
    "ledge": (PLANTS / "ledge.yaml", {}),
    "cartpole": ("cartpole", {"data.collect": 2000}),
    "pendulum": ("pendulum", {"data": "{}", "hazards": "{}", "learn.episodes": 3}),
}
MODELS = ("ensemble", "gp")
CONTROLLERS = ("planner", "policy")


class Outcome(NamedTuple):
    total: float
    hazard_steps: float
    build_seconds: float
    action_ms: float


def attempt(name: str, seed: int, settings: Settings) -> Outcome:
    task, own = TASKS[name]
    with tempfile.TemporaryDirectory() as folder:
        flags = ("--seed", seed, "--threads", 1, "--out", folder)
        summary = prudent("run", task, *flags, settings={**own, **settings})
    evaluation = summary["evaluation"]
    return Outcome(
        evaluation["return"],
        sum(evaluation.get("hazards", {}).values()),
        summary["model"]["fit_seconds"] + summary["controller"]["search_seconds"],
        1000 * evaluation["action_seconds"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--set", action="append", default=["evaluate.episodes=2"])
    arguments = parser.parse_args()
    settings = dict(assignment.split("=", 1) for assignment in arguments.set)

    print_header(
        "Task",
        "Model",
        "Controller",
        "Return",
        "Hazard steps",
        "Build, s",
        "Action, ms",
        "Worst seed",
    )
    for name, controller, model in itertools.product(arguments.tasks, CONTROLLERS, MODELS):
        pairing = {"model.kind": model, "controller.kind": controller, **settings}
        outcomes = [attempt(name, seed, pairing) for seed in range(arguments.seeds)]
        means = [float(statistics.mean(column)) for column in zip(*outcomes, strict=True)]
        print_row([name, model, controller, *means, min(outcome.total for outcome in outcomes)])


if __name__ == "__main__":
    main()
