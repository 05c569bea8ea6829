"""Latency and return of the pendulum's planner under deadlines. Run it on a quiet machine.

Usage: deadlines.py [default|large], for the default search or one that no deadline here can finish.
"""

import math
import sys
import tempfile
from pathlib import Path

from harness import Settings, print_header, print_row, prudent, read_columns

MILLISECONDS = [0.5, 1, 2, 5, 10, 20, 50]
SEARCHES: dict[str, Settings] = {
    "default": {"evaluate.episodes": 50},
    "large": {"evaluate.episodes": 5, "controller.population": 4096, "controller.iterations": 12},
}
TARGET_MILLISECONDS = 5


def ended_upright(episodes: Path) -> int:
    columns = read_columns(episodes)
    last = dict(zip(columns["episode"], columns["theta"], strict=True))
    return sum(math.cos(theta) > 0.99 for theta in last.values())


def main(search: str) -> None:
    print_header("Deadline, ms", "Return", "Upright", "Median, ms", "p99", "Longest", "`deadline`")
    with tempfile.TemporaryDirectory() as scratch:
        fitted, tried = Path(scratch, "fitted"), Path(scratch, "tried")
        whole = {"data.keep": "null", "evaluate.episodes": 0}
        prudent("run", "pendulum", "--out", fitted, settings=whole)
        for deadline in MILLISECONDS:
            settings = {**SEARCHES[search], "controller.deadline": deadline / 1000}
            summary = prudent("evaluate", fitted, "--out", tried, settings=settings)
            evaluation, latency = summary["evaluation"], summary["latency"]
            upright = ended_upright(tried / "episodes.csv")
            times = [1000 * latency[f"{name}_seconds"] for name in ["median", "p99", "max"]]
            share, count = f"{latency['unplanned_share']:.2%}", evaluation["episodes"]
            print_row([deadline, evaluation["return"], f"{upright} of {count}", *times, share])
            met = latency["meets_deadline"] and upright == count
            if deadline == TARGET_MILLISECONDS and not met:
                sys.exit("The target is missed: p99 within 5 ms, with every episode upright.")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "default")
