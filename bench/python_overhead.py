"""What `controller.act` costs beyond the C call, and what a reward function costs a planner.

The controller is the quickest that there is, so that its own jitter hides nothing.

PYTHONPATH=build/python python3 bench/python_overhead.py
"""

import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import prudent
from harness import print_header, print_row
from timing.fronts import C
from timing.session import build_programs

CALLS, ROUNDS = 20000, 7
SMALL = {"data": {"collect": 200}, "evaluate.episodes": 0, "model.steps": 100}
POLICY = {"kind": "policy", "form": "linear", "horizon": 5, "rounds": 1, "epochs": 2}


def seconds(controller: prudent.Controller, observation: Any, calls: int) -> float:
    times = timeit.repeat(lambda: controller.act(observation), number=calls, repeat=ROUNDS)
    return min(times) / calls


def c_seconds(controller: prudent.Controller) -> float:
    states = [{"theta": 0.25, "omega": 0.0}] * CALLS
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "controller.npz")
        controller.save(saved)
        return min(C().act(saved, states, {}) for _ in range(ROUNDS))


def upright(states: Any, actions: Any, _: Any) -> Any:
    angle = (states[:, 0] + np.pi) % (2 * np.pi) - np.pi
    return -(angle**2 + 0.1 * states[:, 1] ** 2 + 0.001 * actions[:, 0] ** 2)


def main() -> None:
    build_programs()
    policy = prudent.run("pendulum", settings={**SMALL, "controller": POLICY}, threads=1).controller
    in_c = c_seconds(policy)
    print_header("Observation", "C, µs", "Python, µs", "More, µs")
    forms = {"float64 array": np.array([0.25, 0]), "float32 array": np.array([0.25, 0], np.float32)}
    for title, form in {**forms, "list": [0.25, 0], "dict": {"theta": 0.25, "omega": 0}}.items():
        in_python = seconds(policy, form, CALLS)
        print_row([title, 1e6 * in_c, 1e6 * in_python, 1e6 * (in_python - in_c)])

    print()
    print_header("The planner's reward", "An action, ms")
    for title, reward in ("Formula", None), ("NumPy function", upright):
        planner = prudent.run("pendulum", settings=SMALL, reward=reward, threads=1).controller
        print_row([title, 1e3 * seconds(planner, forms["float64 array"], 20)])


if __name__ == "__main__":
    main()
