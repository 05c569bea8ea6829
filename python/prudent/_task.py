"""From a file or a dict, with whatever goes with it, to a prudent_task."""

import json
import os
import uuid
from collections.abc import Mapping
from functools import partial
from typing import Any

from ._callbacks import Callbacks, Function, Functions
from ._environment import Environment, Spaces
from ._logs import Data, Logs
from ._native import StrPath, create, doubles, encode, ffi, lib, names, strings
from .errors import BadInput

TaskSource = StrPath | Mapping[str, Any]
Settings = Mapping[str, Any]
Hazards = Mapping[str, Function | Mapping[str, Any]]


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise BadInput(
        f"a task cannot hold {value!r}; only reward, terminate and hazards are functions"
    )


def as_yaml(value: object) -> str:
    """JSON is YAML, and keeps text as text."""
    return json.dumps(value, default=_plain, ensure_ascii=False)


def unique_label() -> str:
    """Environments and functions cannot be compared, so by default they match no earlier ones."""
    return uuid.uuid4().hex


class Changes:
    """Settings and functions on their way to the library, which knows a function by a word."""

    def __init__(self, earlier: Functions | None = None) -> None:
        given = earlier or Functions()
        keys = {("reward",): given.reward, ("terminate",): given.terminate}
        self._found: dict[tuple[str, ...], Function] = {
            **{key: function for key, function in keys.items() if function is not None},
            **{("hazards", name): function for name, function in given.hazards.items()},
        }
        self.overrides: list[str] = []

    def without_functions(self, value: Any, path: tuple[str, ...] = ()) -> Any:
        if isinstance(value, Mapping):
            return {key: self.without_functions(part, (*path, key)) for key, part in value.items()}
        key = path[:2] if path[2:] == ("when",) else path
        is_formula = key in [("reward",), ("terminate",)] or (key[:1], len(key)) == (
            ("hazards",),
            2,
        )
        if is_formula:
            self._found.pop(key, None)
        if not is_formula or not callable(value):
            return value
        self._found[key] = value
        return "callback"

    def set(self, settings: Settings | None, **keywords: Any) -> None:
        """Keywords that are None were not given."""
        changes = {**(settings or {})}
        for name, hazard in (keywords.pop("hazards", None) or {}).items():
            parts = hazard if isinstance(hazard, Mapping) else {"when": hazard}
            changes.update({f"hazards.{name}.{key}": part for key, part in parts.items()})
        changes.update({key: value for key, value in keywords.items() if value is not None})
        for key, value in changes.items():
            plain = self.without_functions(value, tuple(key.split(".")))
            self.overrides.append(f"{key}={as_yaml(plain)}")

    def functions(self) -> Functions:
        hazards = {key[1]: function for key, function in self._found.items() if key[1:]}
        return Functions(self._found.get(("reward",)), self._found.get(("terminate",)), hazards)


def _open(source: Any, changes: Changes, spaces: Spaces | None, parse: bool) -> Any:
    native = ffi.NULL
    if spaces:
        low, high = doubles(spaces.low), doubles(spaces.high)
        fields = spaces.states, len(low), low, high, spaces.logged, spaces.dt, spaces.steps
        native = ffi.new("prudent_spaces *", fields)
    function = lib.prudent_task_parse_for if parse else lib.prudent_task_load_for
    return create("prudent_task", function, encode(source), strings(changes.overrides), native)


class Task:
    """Keep it until the work on `native` is over."""

    def __init__(
        self,
        task: TaskSource,
        settings: Settings | None,
        data: Data,
        env: Any,
        label: str | None = None,
        **keywords: Any,
    ) -> None:
        if not isinstance(task, Mapping | str | os.PathLike):
            raise BadInput(f"a task is a file, the name of a built-in one, or a dict, not {task!r}")
        changes = Changes()
        source = as_yaml(changes.without_functions(task)) if isinstance(task, Mapping) else task
        self._logs = logs = None if data is None else Logs(data)
        if logs:
            changes.set({"data.files": logs.files or None, "data.collect": None})
        changes.set(settings, **keywords)

        environment = None if env is None else Environment(env)
        spaces = environment.spaces if environment else logs.spaces() if logs else None
        self.native = _open(source, changes, spaces, isinstance(task, Mapping))
        self.callbacks = Callbacks(changes.functions(), environment)
        callbacks = ffi.new("prudent_callbacks *", self.callbacks.fields)
        if self.callbacks.fields:
            callbacks.identity = self._label = ffi.new("char[]", encode(label or unique_label()))
        lib.prudent_task_set_callbacks(self.native, callbacks[0])
        states = names(partial(lib.prudent_task_state_name, self.native))
        if environment:
            environment.states = states
        if logs:
            tables = logs.tables(states, names(partial(lib.prudent_task_action_name, self.native)))
            lib.prudent_task_set_tables(self.native, tables, len(tables))
