"""A Gymnasium environment as the plant. Gymnasium itself is never imported."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._native import Floats, ffi
from ._observations import in_order, leaves, numbers
from .errors import BadInput


@dataclass(frozen=True)
class Spaces:
    """As prudent_spaces."""

    states: int
    low: Floats
    high: Floats
    logged: bool = False
    dt: float = 0
    steps: int = 0


def _size(space: Any) -> int:
    parts = getattr(space, "spaces", None)
    if parts is not None:
        return sum(_size(part) for part in leaves(parts))
    if getattr(space, "shape", None) is None:
        raise BadInput(f"observations must be numbers of a fixed shape, not {space}")
    return math.prod(space.shape)


def _time_limit(env: Any) -> int:
    """An environment that was wrapped by hand has no spec."""
    limit = getattr(getattr(env, "spec", None), "max_episode_steps", None)
    while not limit and env is not None:
        fields = getattr(env, "__dict__", {})
        limit, env = fields.get("_max_episode_steps"), fields.get("env")
    return int(limit or 0)


class Environment:
    states: tuple[str, ...]
    """The task's, which must be set before an episode."""

    def __init__(self, env: Any) -> None:
        if not hasattr(env, "action_space") or not hasattr(env, "observation_space"):
            raise BadInput(f"env must be an environment, as from gymnasium.make, not {env!r}")
        if hasattr(env, "single_action_space"):
            raise BadInput("env is a vector of environments; give one")
        space = env.action_space
        if not hasattr(space, "low") or not np.issubdtype(space.dtype, np.floating):
            raise BadInput(f"actions must be continuous, in a Box of floats, not {space}")
        self.env, self._space = env, space
        dt = getattr(getattr(env, "unwrapped", env), "dt", 0)
        self.spaces = Spaces(
            _size(env.observation_space),
            numbers(space.low, "an action's bounds").ravel(),
            numbers(space.high, "an action's bounds").ravel(),
            dt=float(dt) if isinstance(dt, int | float | np.floating) else 0,
            steps=_time_limit(env),
        )

    def _observe(self, observation: Any, state: Any) -> None:
        values = in_order(observation, self.states)
        ffi.memmove(state, values, values.nbytes)

    def reset(self, seed: int, state: Any) -> bool:
        answer = self.env.reset(seed=seed)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise BadInput("env.reset must return (observation, info), as Gymnasium's does")
        self._observe(answer[0], state)
        return True

    def step(self, action: Any, state: Any, step: Any) -> bool:
        space = self._space
        chosen = np.array(ffi.unpack(action, self.spaces.low.size), dtype=space.dtype)
        answer = self.env.step(np.clip(chosen.reshape(space.shape), space.low, space.high))
        if len(answer) == 6:
            observation, reward, cost, terminated, truncated, _ = answer
        elif len(answer) == 5:
            observation, reward, terminated, truncated, info = answer
            cost = info.get("cost", math.nan) if isinstance(info, dict) else math.nan
        else:
            raise BadInput(
                f"env.step gave {len(answer)} values, not Gymnasium's five or Safety-Gymnasium's "
                "six; one `done` cannot tell a termination from a time limit"
            )
        self._observe(observation, state)
        step.reward, step.cost = _scalar(reward, "reward"), _scalar(cost, "cost")
        step.terminated, step.truncated = bool(terminated), bool(truncated)
        return True


def _scalar(value: Any, what: str) -> float:
    values = numbers(value, f"the environment's {what}")
    if values.size != 1:
        raise BadInput(f"the environment's {what} must be one number, not {values.size}")
    return float(values.item())
