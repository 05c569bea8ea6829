"""Many runs, here or on a Dask cluster."""

import os
import re
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _cluster
from ._logs import Data
from ._native import Guard, Progress, StrPath, call, create, encode, ffi, lib, strings, work
from ._task import Changes, Settings, Task, TaskSource, as_yaml, unique_label
from .errors import BadInput
from .result import Sweep

Grid = Mapping[str, Iterable[Any]]


def _whole_paths(files: Any) -> Any:
    """A worker has a working directory of its own."""
    if type(files) in (list, tuple):
        return type(files)(map(_whole_paths, files))
    return os.path.join(os.getcwd(), files) if isinstance(files, str | os.PathLike) else files


def _anchored(value: Any, key: str = "") -> Any:
    if isinstance(value, Mapping):
        prefix = f"{key}." if key else ""
        return {name: _anchored(part, f"{prefix}{name}") for name, part in value.items()}
    return _whole_paths(value) if key == "data.files" else value


def _axis(key: str, values: Iterable[Any]) -> str:
    """A plain word has no quotes, since it also names the run."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise BadInput(f"grid: {key} needs a list of values, not {values!r}")
    texts = (as_yaml(_anchored(value, key)) for value in values)
    return f"{key}=" + ",".join(re.sub(r'^"(?!null")([a-z]\w*)"$', r"\1", text) for text in texts)


@dataclass
class Plan:
    """All that a process needs to make the same sweep."""

    task: TaskSource
    settings: Settings
    data: Data
    env: Any
    label: str
    grid: list[str]
    seeds: int
    folder: str

    def open(self) -> tuple[Task, Any]:
        is_factory = callable(self.env) and (
            isinstance(self.env, type) or not hasattr(self.env, "step")
        )
        env = self.env() if is_factory else self.env
        task = Task(self.task, self.settings, self.data, env, self.label)
        arguments = task.native, strings(self.grid), self.seeds, encode(self.folder)
        return task, create("prudent_sweep", lib.prudent_sweep_create, *arguments)

    def run_one(self, index: int, threads: int | None) -> None:
        task, native = self.open()
        guard = task.callbacks.guard
        fields = guard.options(threads, None)
        options = ffi.new("prudent_options *", fields)
        call(lib.prudent_sweep_run_one, native, index, options, guard=guard)


def _folder(out: StrPath | None, prefix: str) -> str:
    if out is None:
        os.makedirs("runs", exist_ok=True)
    return os.path.abspath(tempfile.mkdtemp(prefix=prefix, dir="runs") if out is None else out)


def _finish(native: Any, folder: str) -> Sweep:
    result = Sweep(native, folder)
    if result.failures:
        first = next(run["error"] for run in result.summary["runs"] if "error" in run)
        warnings.warn(f"{result.failures} runs failed; the first: {first}", RuntimeWarning, 3)
    return result


def sweep(
    task: TaskSource,
    grid: Grid | None = None,
    seeds: int = 1,
    *,
    data: Data = None,
    env: Any = None,
    seed: int | None = None,
    settings: Settings | None = None,
    out: StrPath | None = None,
    replace: bool = False,
    label: str | None = None,
    client: Any = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Runs every combination of some settings with each of some seeds. The rest is as for `run`.

    Args:
        grid: The values of each key, such as `{"controller.beta": [0, 0.2]}`.
        seeds: How many, counting up from `seed` or the task's.
        env: An environment, or a function that makes one.
        out: The folder for the runs; by default a new one under runs/. Runs that are already
            there are not done again.
        label: Your name for the environment and the functions, which cannot be compared. With
            those, earlier runs are reused only if they had the same label.
        client: A Dask client, whose workers do the runs. They must see `out` and the task's files.
        threads: With a client, the threads for each run, and by default 1.
    """
    if seeds < 1:
        raise BadInput(f"a sweep needs at least one seed, not {seeds}")
    is_file = isinstance(task, str | os.PathLike) and os.path.isfile(task)
    plan = Plan(
        _whole_paths(task) if is_file else _anchored(task),
        _anchored({**(settings or {}), **({} if seed is None else {"seed": seed})}),
        _whole_paths(data),
        env,
        label or unique_label(),
        [_axis(key, values) for key, values in (grid or {}).items()],
        seeds,
        _folder(out, "sweep-"),
    )
    made, native = plan.open()
    if client is None:
        function, guard = lib.prudent_sweep_run, made.callbacks.guard
        result = work(function, native, replace, guard=guard, threads=threads, progress=progress)
        return _finish(result, plan.folder)

    pending = ffi.new("bool[]", lib.prudent_sweep_runs(native))
    call(lib.prudent_sweep_pending, native, replace, pending)
    jobs = [(index, threads or 1) for index, is_pending in enumerate(pending) if is_pending]
    _cluster.spread(client, plan.run_one, jobs, progress)
    return _finish(create("prudent_result", lib.prudent_sweep_summarise, native), plan.folder)


def reproduce(
    name: str,
    *,
    seeds: int | None = None,
    quick: bool = False,
    settings: Settings | None = None,
    out: StrPath | None = None,
    replace: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """A paper's figures and tables: `uncertainty-planning` or `robust-policy`."""
    changes = Changes()
    changes.set(settings)
    folder = _folder(out, "reproduction-")
    texts, overrides = strings([name, folder]), strings(changes.overrides)
    listed = ffi.new("char *[]", overrides)
    how = ffi.new("prudent_reproduction *", (*texts[:2], listed, seeds or 0, quick, replace))
    result = work(lib.prudent_reproduce, how, guard=Guard(), threads=threads, progress=progress)
    return _finish(result, folder)
