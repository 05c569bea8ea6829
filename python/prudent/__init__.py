"""Learns a cautious controller from a little data.

run = prudent.run(task, env=gymnasium.make("Pendulum-v1"))
action = run.controller.act(observation)
"""

from . import _native
from .controller import Assessment, Controller, Decision, Plan, Prediction, load
from .datasets import Dataset, read_d4rl, read_minari
from .errors import BadInput, Cancelled, Error, RejectedModel
from .experiments import check, collect, evaluate, excite, export, run, starter_task, task_reference
from .result import Result, Run, Sweep
from .sweeps import reproduce, sweep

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
    "Sweep",
    "check",
    "collect",
    "evaluate",
    "excite",
    "export",
    "load",
    "read_d4rl",
    "read_minari",
    "reproduce",
    "run",
    "starter_task",
    "sweep",
    "task_reference",
]
