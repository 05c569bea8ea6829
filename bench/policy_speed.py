"""On one core: a policy's cost and gradient beside compiled JAX, and a GP's fit against its rows.

python3 bench/policy_speed.py [--jax PYTHON]
"""

import argparse
import os
import re
import subprocess
import tempfile
from typing import Any

from harness import SHARED, Settings, print_header, print_row, prudent

PEER = SHARED / "peers" / "jax_policy_gradient.py"

# As the peer's cases: 100 inducing points and 40 steps, with 50 and 10 basis functions.
SIZES: dict[str, tuple[str, Settings]] = {
    "paper_size": ("pendulum-robust", {}),
    "cartpole_size": ("cartpole-swingup", {"controller.basis": 10}),
}

ROWS = (2_000, 10_000, 100_000, 1_000_000)


def run(task: str, rows: int, settings: Settings) -> dict[str, Any]:
    fixed = {"learn": "null", "data.collect": rows, "model.inducing": 100, "evaluate.episodes": 0}
    with tempfile.TemporaryDirectory() as folder:
        flags = ("--threads", 1, "--out", folder)
        return dict(prudent("run", task, *flags, settings={**fixed, **settings}))


def peer_milliseconds(python: str | None) -> dict[str, float]:
    if not python or not PEER.exists():
        print("The peer is skipped: it needs --jax and ../shared.\n")
        return {}
    text = subprocess.run([python, PEER], check=True, stdout=subprocess.PIPE, text=True).stdout
    return {name: float(wall) for name, wall in re.findall(r"^(\w+) .* wall (\S+) ms", text, re.M)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jax", help="an interpreter that has JAX and SciPy")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    peer = peer_milliseconds(arguments.jax)
    print_header("Size", "Gradients", "ms each", "JAX, ms", "Ratio")
    for name, (task, settings) in SIZES.items():
        search = run(task, 400, settings)["controller"]
        each = 1e3 * search["search_seconds"] / search["gradient_evaluations"]
        theirs = peer.get(name, float("nan"))
        print_row([name, search["gradient_evaluations"], each, theirs, theirs / each])

    print()
    print_header("Rows", "Fit, s", "Microseconds a row")
    for rows in ROWS:
        no_search = {"controller.epochs": 1, "controller.rounds": 1}
        seconds = run("pendulum-robust", rows, no_search)["model"]["fit_seconds"]
        print_row([rows, seconds, 1e6 * seconds / rows])


if __name__ == "__main__":
    main()
