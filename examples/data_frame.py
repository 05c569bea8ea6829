"""A heater's controller from a data frame, with the reward and a limit as NumPy functions."""

from pathlib import Path

import numpy as np
import pandas
import prudent
from numpy.typing import NDArray

Rows = NDArray[np.float64]


def reward(states: Rows, actions: Rows, next_states: Rows, parameters: Rows) -> Rows:
    target = float(parameters[0])
    return -np.abs(next_states[:, 0] - target)


def too_hot(states: Rows) -> Rows:
    return states[:, 0] - 325


task = {
    "state": ["kelvin"],
    "action": {"watts": {"min": 0, "max": 60}},
    "parameters": {"target": 330},
    "reward": reward,
    "hazards": {"too_hot": {"when": too_hot, "budget": 0}},
}
frame = pandas.read_csv(Path(__file__).with_name("heater.csv"), comment="#")
run = prudent.run(task, data=frame)
print(run)

# The model stands in for the heater. The limit holds it short of the target.
state = np.array([315.0])
for _ in range(60):
    state = run.controller.predict(state, run.controller.act(state)).mean
print(f"It settles at {state[0]:.1f}")
