"""How much sooner do two cores finish a sweep than one, and with the same numbers?

python3 bench/sweep_scaling.py
"""

import tempfile
import time
from pathlib import Path

from harness import print_header, print_row, prudent

SWEEPS = {
    "A planner, 3 settings by 2 seeds": [
        "cartpole",
        "--grid=controller.beta=0,auto,1",
        "--seeds=2",
        "--set=evaluate.episodes=3",
    ],
    "A policy, 2 settings by 2 seeds": [
        "pendulum-robust",
        "--grid=model.min_noise_sd=0.05,0.1",
        "--seeds=2",
        "--set=learn.episodes=5",
    ],
}


def timed(words: list[str], threads: int) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        prudent("sweep", *words, "--threads", threads, "--out", folder)
        return time.perf_counter() - began, (Path(folder) / "sweep.csv").read_text()


def main() -> None:
    print_header("Sweep", "One core, s", "Two cores, s", "Ratio", "Same numbers")
    for name, words in SWEEPS.items():
        (one, first), (two, second) = timed(words, 1), timed(words, 2)
        print_row([name, one, two, one / two, first == second])


if __name__ == "__main__":
    main()
