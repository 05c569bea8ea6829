"""The pendulum with and without its budget and its floor on the noise, under perturbation.

python3 bench/robust_policy.py [--seeds N] [--task FILE] [--set KEY=VALUE]... [VARIANT]...
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from harness import Settings, print_header, print_row, prudent
from swing_ups import SWING_UPS, Plant, learn, share_held, succeeded

PERTURBATIONS = (0.1, 0.15, 0.2)

VARIANTS: dict[str, Settings] = {
    "default": {},
    "no-budget": {"hazards.left.budget": "null"},
    "no-floor": {"model.min_noise_sd": 0},
    "not-propagated": {"controller.propagate_noise": "false"},
    "as-printed": {
        "controller.optimizer": "adam",
        "controller.lambda": 20,
        "controller.restarts": 0,
    },
}


def held_when_perturbed(plant: Plant, folder: Path, perturb: float) -> float:
    prudent("evaluate", folder, "--out", folder / "again", settings={"evaluate.perturb": perturb})
    return share_held(folder / "again" / "episodes.csv", plant.is_up)


def measure(plant: Plant, seeds: range, settings: Settings) -> list[object]:
    runs, perturbed = [], []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            runs.append(learn(plant, seed, Path(folder), settings))
            perturbed.append([held_when_perturbed(plant, Path(folder), p) for p in PERTURBATIONS])
    evaluations = [run.summary["evaluation"] for run in runs]
    return [
        f"{sum(map(succeeded, runs))} of {len(runs)}",
        statistics.mean(evaluation["return"] for evaluation in evaluations),
        statistics.mean(evaluation["hazards"]["left"] for evaluation in evaluations),
        *(f"{statistics.mean(shares):.0%}" for shares in zip(*perturbed, strict=True)),
        max(run.seconds for run in runs),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=list(VARIANTS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--task", default=SWING_UPS["pendulum"].task)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    settings = dict(assignment.split("=", 1) for assignment in arguments.set)
    plant = SWING_UPS["pendulum"]._replace(task=arguments.task)
    seeds = range(arguments.first, arguments.first + arguments.seeds)

    held = (f"Held at {perturb}" for perturb in PERTURBATIONS)
    print_header("Variant", "Seeds that hold", "Return", "In the hazard", *held, "Slowest seed, s")
    for name in arguments.variants:
        print_row([name, *measure(plant, seeds, {**VARIANTS[name], **settings})])


if __name__ == "__main__":
    main()
