"""An action and an epoch at the paper's size, beside compiled JAX in the same run.

python3 bench/planner_speed.py [--jax PYTHON]    (an interpreter that has jax and optax)
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import (
    PAPER_SETTINGS,
    SHARED,
    Settings,
    command,
    measure,
    print_header,
    print_row,
    prudent,
)

STATES = ["x", "v", "theta", "omega"]
LIMITS = {
    "controller.guard": "true",
    "hazards.unseen.budget": 0,
    "hazards.fast": "{when: abs(v) > 1, budget: 0}",
}


def peer_ms(python: str, workload: str) -> float:
    return float(subprocess.check_output([python, SHARED / "peers/jax_planner.py", workload]))


def action_ms(folder: Path, states: list[str], settings: Settings | None = None) -> float:
    """The median time from writing a state to `prudent act` to reading its action."""
    line, seconds = command("act", folder, settings=settings), []
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as act:
        assert act.stdin and act.stdout
        for row in [",".join(STATES), *states]:
            began = time.perf_counter()
            print(row, file=act.stdin, flush=True)
            act.stdout.readline()
            seconds.append(time.perf_counter() - began)
    return 1e3 * statistics.median(seconds[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jax", default=sys.executable)
    python = parser.parse_args().jax

    with tempfile.TemporaryDirectory() as scratch:
        folder, small = Path(scratch) / "paper", Path(scratch) / "default"
        paper = {**PAPER_SETTINGS, "evaluate.episodes": 2}
        _, peak = measure(command("run", "cartpole", "--out", folder, settings=paper))
        fit = prudent("run", "cartpole", "--out", folder, settings=paper)["model"]
        prudent("run", "cartpole", "--out", small, settings={"evaluate.episodes": 0})

        # The states are those that the controller really meets.
        rows = (folder / "episodes.csv").read_text().splitlines()[1:]
        states = [",".join(row.split(",")[2 : 2 + len(STATES)]) for row in rows]
        plain, limited = action_ms(folder, states), action_ms(folder, states, LIMITS)
        default = action_ms(small, states)

    print_header("Work", "prudent, ms", "JAX, ms", "Ratio")
    for name, ours, workload in [
        ("An action", plain, "plan-paper"),
        ("An epoch", 1e3 * fit["fit_seconds"] / 50, "train-paper"),
    ]:
        theirs = peer_ms(python, workload)
        print_row([name, ours, theirs, theirs / ours])
    print(f"\nPeak memory of the run: {peak:.0f} MB")
    print(f"With the guard and two budgets: {limited:.3g} ms, {100 * (limited / plain - 1):+.0f}%")
    print(f"An action with default settings: {default:.3g} ms")


if __name__ == "__main__":
    main()
