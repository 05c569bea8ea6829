"""Gymnasium's own Pendulum-v1, learnt in five episodes with default settings.

pip install . gymnasium
python3 bench/gymnasium_pendulum.py [--seeds N] [--trials N]
"""

import argparse
import statistics

import gymnasium
import prudent
from harness import print_header, print_row

FORMULA = "-(atan2(sine, cosine)^2 + 0.1 * omega^2 + 0.001 * torque^2)"


def learnt_return(reward: str | None, seed: int, trials: int) -> float:
    task = {
        "state": ["cosine", "sine", "omega"],
        "action": ["torque"],
        "learn": {"episodes": 5},
        "evaluate": {"episodes": trials},
    }
    run = prudent.run(task, env=gymnasium.make("Pendulum-v1"), reward=reward, seed=seed)
    return float(run.summary["evaluation"]["environment"]["return"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--trials", type=int, default=10)
    arguments = parser.parse_args()
    print_header("Reward", "Mean return", "Each seed")
    for title, reward in ("A formula", FORMULA), ("Learnt", None):
        returns = [learnt_return(reward, seed, arguments.trials) for seed in range(arguments.seeds)]
        print_row([title, statistics.mean(returns), ", ".join(f"{x:.0f}" for x in returns)])


if __name__ == "__main__":
    main()
