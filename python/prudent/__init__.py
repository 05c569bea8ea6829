"""Learns a cautious controller from a little data.

run = prudent.run(task, env=gymnasium.make("Pendulum-v1"))
action = run.controller.act(observation)
"""

from . import _native
from .controller import Assessment, Controller, Decision, Plan, Prediction, load
from .datasets import Dataset, read_d4rl, read_minari
from .errors import BadInput, Cancelled, Error, RejectedModel
from .experiments import check, collect, evaluate, excite, run
from .result import Result, Run

__version__: str = _native.decode(_native.lib.prudent_version())

BUILTIN_TASKS: tuple[str, ...] = _native.names(_native.lib.prudent_builtin_task)

__all__ = [
    "BUILTIN_TASKS",
    "Assessment",
    "BadInput",
    "Cancelled",
    "Controller",
    "Dataset",
    "Decision",
    "Error",
    "Plan",
    "Prediction",
    "RejectedModel",
    "Result",
    "Run",
    "check",
    "collect",
    "evaluate",
    "excite",
    "load",
    "read_d4rl",
    "read_minari",
    "run",
]
