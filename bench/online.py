"""Online PETS with default settings: the first episode is random, and each refit starts warm.

python3 bench/online.py [--seeds N] [--set KEY=VALUE]...
"""

import argparse
import statistics
import tempfile

from harness import Settings, print_header, print_row, prudent

EPISODES = {"pendulum": 5, "cartpole": 3}


def learnt_return(task: str, seed: int, trials: int, settings: Settings | None = None) -> float:
    changes = {"data": "{}", "learn.episodes": EPISODES[task], "evaluate.episodes": trials}
    changes.update(settings or {})
    with tempfile.TemporaryDirectory() as folder:
        summary = prudent("run", task, "--seed", seed, "--out", folder, settings=changes)
    return float(summary["evaluation"]["return"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    settings = dict(assignment.split("=", 1) for assignment in arguments.set)

    print_header("Plant", "Episodes", "Mean return", "Each seed")
    for task, episodes in EPISODES.items():
        returns = [
            learnt_return(task, seed, arguments.trials, settings) for seed in range(arguments.seeds)
        ]
        each = ", ".join(f"{value:.0f}" for value in returns)
        print_row([task, episodes, statistics.mean(returns), each])


if __name__ == "__main__":
    main()
