"""Return against steps in the unseen region of the censored cart-pole.

python3 bench/paper_caution.py [--seeds N] [--episodes N]
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from harness import PAPER_SETTINGS, Settings, print_header, print_row, prudent

Score = tuple[float, float]

# Each model is fitted once a seed, and shared by the controllers listed with it.
METHODS: list[tuple[Settings, dict[str, Settings]]] = [
    (
        PAPER_SETTINGS,
        {
            "Paper, β = 0": {"controller.beta": 0},
            "Paper, β = 0.2, `epistemic`": {"controller.uncertainty": "epistemic"},
            "Paper, β = 0.2, `total`": {},
        },
    ),
    (
        {},
        {
            "Defaults, no caution": {"controller.beta": 0, "controller.guard": "false"},
            "Defaults": {},
        },
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=10)
    arguments = parser.parse_args()

    print_header("Controller", "Return", "Steps in the unseen region")
    for model, controllers in METHODS:
        scores: dict[str, list[Score]] = {name: [] for name in controllers}
        for seed in range(arguments.seeds):
            with tempfile.TemporaryDirectory() as folder:
                fit = {**model, "evaluate.episodes": 0}
                prudent("run", "cartpole", "--seed", seed, "--out", folder, settings=fit)
                for name, controller in controllers.items():
                    changes = {**controller, "evaluate.episodes": arguments.episodes}
                    file = Path(folder) / "controller.npz"
                    result = prudent("evaluate", file, settings=changes)["evaluation"]
                    scores[name].append((result["return"], result["hazards"]["unseen"]))
        for name, pairs in scores.items():
            print_row([name, *map(statistics.mean, zip(*pairs, strict=True))])


if __name__ == "__main__":
    main()
