"""Python's functions and environments as prudent_callbacks."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._environment import Environment
from ._native import Floats, Guard, decode, ffi
from .errors import BadInput

Function = Callable[..., ArrayLike]


@dataclass
class Functions:
    """What stands in for a task's formulas."""

    reward: Function | None = None
    terminate: Function | None = None
    hazards: Mapping[str, Function] = field(default_factory=dict)


def _matrix(rows: Any, width: int, count: int) -> Floats:
    """A copy, since the function may keep it or write to it."""
    joined = bytearray().join([ffi.buffer(rows[i], 8 * count) for i in range(width)])
    return np.frombuffer(joined).reshape(width, count).T


class _Batched:
    def __init__(self, function: Function, name: str) -> None:
        if not callable(function):
            raise BadInput(f"{name} must be a function here, not {function!r}")
        self._function, self._name = function, name
        self._takes_parameters = "parameters" in inspect.signature(function).parameters

    def __call__(self, batch: Any, arguments: list[Floats], results: Any) -> None:
        keywords = {}
        if self._takes_parameters:
            keywords["parameters"] = np.array(ffi.unpack(batch.parameters, batch.parameter_count))
        values = np.asarray(self._function(*arguments, **keywords))
        if (
            values.shape not in ((batch.count,), (batch.count, 1))
            or values.dtype.kind not in "biuf"
        ):
            raise BadInput(
                f"the function for {self._name} must return a number for each of its {batch.count} "
                f"rows, not {values.dtype} of shape {values.shape}"
            )
        ffi.memmove(results, np.ascontiguousarray(values, np.float64), 8 * batch.count)


class Callbacks:
    """Keep it for as long as any controller that was made with `fields`."""

    def __init__(self, functions: Functions, environment: Environment | None = None) -> None:
        self.functions, self.environment = functions, environment
        self.guard = guard = Guard()
        self.fields: dict[str, Any] = {}
        conditions: dict[str | None, _Batched] = {
            name: _Batched(function, f"hazards.{name}")
            for name, function in functions.hazards.items()
        }
        if functions.terminate is not None:
            conditions[None] = _Batched(functions.terminate, "terminate")
        if functions.reward is not None:
            self.fields["reward"] = guard.callback("prudent_reward_fn", _reward(functions.reward))
        if conditions:
            self.fields["condition"] = guard.callback("prudent_condition_fn", _depth(conditions))
        if environment:
            self.fields["reset"] = guard.callback("prudent_reset_fn", environment.reset)
            self.fields["step"] = guard.callback("prudent_step_fn", environment.step)


def _reward(function: Function) -> Callable[..., None]:
    batched = _Batched(function, "reward")

    def reward(batch: Any, reached: Any, results: Any) -> None:
        count, states = batch.count, batch.states
        parts = (batch.state, states), (batch.action, batch.actions), (reached, states)
        batched(batch, [_matrix(rows, width, count) for rows, width in parts], results)

    return reward


def _depth(conditions: Mapping[str | None, _Batched]) -> Callable[..., None]:
    def depth(hazard: Any, batch: Any, results: Any) -> None:
        name = decode(hazard) if hazard else None
        if name not in conditions:
            key = "terminate" if name is None else f"hazards.{name}"
            raise BadInput(f"{key} is a function, which no file holds: give it again")
        conditions[name](batch, [_matrix(batch.state, batch.states, batch.count)], results)

    return depth
