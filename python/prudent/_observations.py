"""Observations as rows of numbers, in one order for environments, data sets and controllers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._native import Floats
from .errors import BadInput


def numbers(values: Any, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise BadInput(f"{what} must be numbers: {error}") from None


def leaves(nested: Any) -> list[Any]:
    """The parts of a map in the order of their keys, and those of a tuple in turn."""
    if isinstance(nested, Mapping):
        return [leaf for key in sorted(nested) for leaf in leaves(nested[key])]
    if isinstance(nested, tuple):
        return [leaf for part in nested for leaf in leaves(part)]
    return [nested]


def in_order(observation: Any, states: Sequence[str]) -> Floats:
    """By name if it has the states' names, and otherwise as it comes."""
    missing = (
        [name for name in states if name not in observation]
        if hasattr(observation, "keys")
        else states
    )
    if not missing:
        observation = tuple(observation[name] for name in states)
    values = _flatten(observation)
    if 0 < len(missing) < len(states) and len(observation) == values.size:
        raise BadInput(f"the observation names some states, but not {missing}")
    if values.size != len(states):
        raise BadInput(f"the observation has {values.size} values, not those of {states}")
    return values


def _flatten(observation: Any) -> Floats:
    if isinstance(observation, np.ndarray):
        return numbers(observation, "an observation").ravel()
    parts = [numbers(leaf, "an observation").ravel() for leaf in leaves(observation)]
    return np.concatenate([np.empty(0), *parts])


def flatten_rows(series: Any, what: str) -> Floats:
    """The same for arrays whose first axis is time."""
    parts = [np.atleast_1d(numbers(leaf, what)) for leaf in leaves(series)]
    if len({len(part) for part in parts}) != 1:
        raise BadInput(f"the parts of {what} must have the same number of rows")
    rows = [part.reshape(len(part), int(np.prod(part.shape[1:]))) for part in parts]
    return rows[0] if len(rows) == 1 else np.hstack(rows)
