"""Whatever is given as `data`, as files and prudent_tables."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import datasets
from ._environment import Spaces
from ._native import Floats, StrPath, doubles, encode, ffi
from ._observations import numbers
from .datasets import Dataset
from .errors import BadInput

Data = Any
"""A path, a data frame, arrays, a data set, or a list of these."""

_Column = tuple[str, Floats, bool]
_TUPLE_KEYS = ("observations", "actions", "next_observations", "rewards")


def _is_path(data: Data) -> bool:
    return isinstance(data, str | os.PathLike)


def _is_dataset_path(path: StrPath) -> bool:
    return Path(path).is_dir() or Path(path).suffix.lower() in (".hdf5", ".h5")


def _as_dataset(data: Data, name: str) -> Data:
    """Anything that is not one is returned as it is."""
    if _is_path(data):
        return datasets.read(data) if _is_dataset_path(data) else data
    if hasattr(data, "iterate_episodes"):
        return datasets.read_minari(data)
    if isinstance(data, tuple):
        if not 2 <= len(data) <= len(_TUPLE_KEYS):
            raise BadInput(f"{name}: a tuple holds the first two or more of {_TUPLE_KEYS}")
        return datasets.from_arrays(dict(zip(_TUPLE_KEYS, data, strict=False)), name)
    if isinstance(data, Mapping) and any(key in data for key in datasets.OBSERVATION_KEYS):
        return datasets.from_arrays(data, name)
    return data


def _column(name: object, given: Any, log: str) -> _Column:
    """Times become seconds, and text becomes a number for each run of equal values."""
    if getattr(getattr(given, "dtype", None), "tz", None) is not None:
        given = given.dt.tz_convert(None)
    values = np.asarray(given)
    if values.ndim != 1:
        raise BadInput(f"{log}: the column {name!r} has the shape {values.shape}, not one axis")
    if values.dtype.kind in "mM":
        known = values[~np.isnat(values)]
        seconds = (values - known[0]) / np.timedelta64(1, "s") if len(known) else values.view("i8")
        return str(name), np.where(np.isnat(values), np.nan, seconds), False
    if values.dtype.kind == "O" and hasattr(given, "to_numpy"):
        values = given.to_numpy(dtype=object, na_value=np.nan)
    try:
        return str(name), np.asarray(values, dtype=np.float64), False
    except (TypeError, ValueError):
        texts = values.astype(str)
        return str(name), np.cumsum(texts != np.roll(texts, 1), dtype=np.float64), True


def _named_columns(data: Data, log: str) -> list[_Column]:
    index = getattr(data, "index", None)
    if hasattr(data, "reset_index") and index is not None:
        if index.dtype.kind in "mM" and index.name is None and "time" not in data:
            data = data.rename_axis("time")
        levels = [name for name in data.index.names if name is not None and name not in data]
        data = data.reset_index(levels) if levels else data
    if hasattr(data, "items"):
        return [_column(name, values, log) for name, values in data.items()]
    headings = getattr(data, "columns", None) or getattr(
        getattr(data, "dtype", None), "names", None
    )
    if not headings:
        raise BadInput(f"{log}: {type(data).__name__} is no path, data frame, array or data set")
    return [_column(name, data[name], log) for name in headings]


def _by_position(matrix: Floats, names: Sequence[str], log: str, what: str) -> list[_Column]:
    if matrix.shape[1] != len(names):
        raise BadInput(f"{log}: {what} has {matrix.shape[1]} columns, not one for each of {names}")
    return [(name, column, False) for name, column in zip(names, matrix.T, strict=True)]


def _columns(data: Data, log: str, states: Sequence[str], actions: Sequence[str]) -> list[_Column]:
    if isinstance(data, Dataset) and set(data.keys) & set(states):
        states = data.keys
    following = [f"next_{name}" for name in states]
    if isinstance(data, Dataset):
        columns = _by_position(data.observations, states, log, "observations")
        columns += _by_position(data.actions, actions, log, "actions")
        if data.next_observations is not None:
            columns += _by_position(data.next_observations, following, log, "next_observations")
        if taken := data.signals.keys() & {*states, *actions}:
            raise BadInput(f"{log}: rename {taken.pop()!r} in the task; the data set has its own")
        return columns + [(name, values, False) for name, values in data.signals.items()]
    if isinstance(data, np.ndarray) and not data.dtype.names:
        matrix = numbers(data, log)
        if matrix.ndim != 2:
            raise BadInput(f"{log}: an array needs rows and columns, not the shape {matrix.shape}")
        whole = matrix.shape[1] > len(states) + len(actions)
        return _by_position(matrix, [*states, *actions, *following * whole], log, "the array")
    return _named_columns(data, log)


class Logs:
    def __init__(self, data: Data) -> None:
        several = isinstance(data, list) or (
            isinstance(data, tuple) and all(_is_path(x) or hasattr(x, "items") for x in data)
        )
        if several and not data:
            raise BadInput("data is empty")
        named = [(f"data[{i}]", x) for i, x in enumerate(data)] if several else [("data", data)]
        sources = [(name, _as_dataset(source, name)) for name, source in named]
        self.files = [os.fspath(source) for _, source in sources if _is_path(source)]
        self._held = [(name, source) for name, source in sources if not _is_path(source)]
        self._kept: list[Any] = []

    def spaces(self) -> Spaces | None:
        sets = [source for _, source in self._held if isinstance(source, Dataset)]
        if not sets or len({one.actions.shape[1] for one in sets}) > 1:
            return None
        actions = np.vstack([one.actions for one in sets])
        known = np.isfinite(actions)
        low = actions.min(axis=0, where=known, initial=np.inf)
        high = actions.max(axis=0, where=known, initial=-np.inf)
        return Spaces(sets[0].observations.shape[1], low, high, logged=True)

    def tables(self, states: Sequence[str], actions: Sequence[str]) -> Any:
        """They are valid for as long as this object is."""
        tables = []
        for name, source in self._held:
            log = source.name if isinstance(source, Dataset) else name
            columns = _columns(source, log, states, actions)
            lengths = {len(values) for _, values, _ in columns}
            if len(lengths) != 1:
                raise BadInput(f"{log}: it needs columns of one length, not {sorted(lengths)}")
            fields = [
                (self._text(heading), self._keep(doubles(np.ascontiguousarray(values))), labels)
                for heading, values, labels in columns
            ]
            native = self._keep(ffi.new("prudent_column[]", fields))
            stepwise = isinstance(source, Dataset)
            tables.append((self._text(log), lengths.pop(), len(fields), native, stepwise))
        return self._keep(ffi.new("prudent_table[]", tables))

    def _text(self, text: str) -> Any:
        return self._keep(ffi.new("char[]", encode(text)))

    def _keep(self, native: Any) -> Any:
        self._kept.append(native)
        return native
