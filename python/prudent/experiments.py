"""The command's jobs, as functions."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._callbacks import Callbacks, Function
from ._environment import Environment
from ._logs import Data, Logs
from ._native import Progress, StrPath, call, create, encode, ffi, lib, strings, work, written
from ._task import Changes, Hazards, Settings, Task, TaskSource
from .controller import Controller, load, reopened
from .errors import BadInput, RejectedModel
from .result import Result, Run


def _controller(given: Controller | Run | StrPath) -> Controller:
    """One whose episode is not disturbed."""
    controller = given.controller if isinstance(given, Run) else given
    return (
        controller.clone(1) if isinstance(controller, Controller) else load(controller, threads=1)
    )


def run(
    task: TaskSource,
    *,
    data: Data = None,
    env: Any = None,
    seed: int | None = None,
    settings: Settings | None = None,
    reward: Function | str | None = None,
    terminate: Function | str | None = None,
    hazards: Hazards | None = None,
    resume: Controller | Run | StrPath | None = None,
    out: StrPath | None = None,
    replace: bool = False,
    label: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Reads or collects data, fits a model, builds a controller and, given a plant, tries it.

    Args:
        task: A file, the name of a built-in task, or a dict with a task file's keys.
        data: Logs in place of the task's: a path, a data frame, arrays, a data set, or a list.
        env: A Gymnasium environment, in place of the task's plant.
        settings: Changes to the task, such as `{"controller.beta": 0}`.
        reward: A formula, or `f(states, actions, next_states)` over rows. With neither here nor
            in the task, it is learnt.
        terminate: A formula, or `f(states)`, which is true or above 0 where an episode ends.
        hazards: For each name, such a function, or `{"when": f, "budget": 0}` to keep out of it.
        resume: A controller to go on from, with its data.
        out: A folder to save the results in. It is checked before the work starts, and online
            learning keeps its episodes there as it goes.
        replace: Whether earlier results there may be replaced.
        label: Your name for the environment and the functions, which cannot be compared. With
            those, an interrupted run goes on from `out` only if it had the same label.
        threads: None uses every core. It changes no result.
        progress: Called with a stage and the fraction of it done. Returning False cancels.
    """
    made = Task(
        task,
        settings,
        data,
        env,
        label,
        seed=seed,
        reward=reward,
        terminate=terminate,
        hazards=hazards,
    )
    if out is not None:
        call(lib.prudent_check_folder, encode(out), replace)
        checkpoint = ffi.new("char[]", encode(Path(out, "learning.npz")))
        lib.prudent_task_set_checkpoint(made.native, checkpoint, replace)
    previous = None if resume is None else _controller(resume)
    arguments = made.native, previous._native if previous else ffi.NULL
    guard = made.callbacks.guard
    native = work(lib.prudent_resume, *arguments, guard=guard, threads=threads, progress=progress)
    result = Run(native, made.callbacks, threads)
    if out is not None:
        result.save(out, replace=replace)
    if result.verdict == "reject":
        found = [one["reason"] for one in result.summary["findings"] if one["level"] == "reject"]
        warnings.warn(f"do not control with this model: {' '.join(found)}", RejectedModel, 2)
    return result


def evaluate(
    controller: Controller | Run | StrPath,
    *,
    env: Any = None,
    episodes: int | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Runs episodes on `env`, or else on the run's own plant, without refitting."""
    given = _controller(controller)
    environment = given._callbacks.environment if env is None else Environment(env)
    changes = Changes(given._callbacks.functions)
    if environment and env is not None:
        spaces, environment.states = environment.spaces, given.states
        if (spaces.states, spaces.low.size) != (len(given.states), len(given.actions)):
            raise BadInput(
                f"the environment has {spaces.states} observed values and {spaces.low.size} "
                f"actions, which do not fit {given}"
            )
        changes.set({"plant.steps": spaces.steps} if spaces.steps else None)
    changes.set(settings, seed=seed, **{"evaluate.episodes": episodes})
    callbacks = Callbacks(changes.functions(), environment)
    tried = reopened(given._contents(), changes.overrides, callbacks, threads)
    function, guard = lib.prudent_evaluate, callbacks.guard
    return Result(work(function, tried._native, guard=guard, threads=threads, progress=progress))


def collect(
    task: TaskSource,
    *,
    env: Any = None,
    seed: int | None = None,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Result:
    """Logs `env` or the task's plant under random actions. The log is the result's `episodes`."""
    made = Task(task, settings, None, env, seed=seed)
    guard = made.callbacks.guard
    return Result(work(lib.prudent_collect, made.native, guard=guard, threads=1, progress=progress))


def excite(
    task: TaskSource, *, seed: int | None = None, settings: Settings | None = None
) -> Result:
    """Random steps of the actions, to play on a rig. They are the result's `episodes`."""
    made = Task(task, settings, None, None, seed=seed)
    return Result(create("prudent_result", lib.prudent_excite, made.native))


def check(
    controller: Controller | Run | StrPath,
    data: Data,
    *,
    steps: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Judges the controller's model on other data, by its open-loop error after `steps`."""
    if steps is not None and steps < 1:
        raise BadInput(f"steps must be at least 1, not {steps}")
    given, logs = _controller(controller), Logs(data)
    tables = logs.tables(given.states, given.actions)
    arguments = given._native, strings(logs.files), tables, len(tables), steps or 0
    function, guard = lib.prudent_check_tables, given._callbacks.guard
    return Result(work(function, *arguments, guard=guard, threads=threads, progress=progress))


def export(
    controller: Controller | Run | StrPath,
    folder: StrPath,
    *,
    prefix: str = "controller",
    single_precision: bool = False,
    replace: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Writes the controller as C99 that needs only libm. A planner is copied into a network."""
    given, name = _controller(controller), ffi.new("char[]", encode(prefix))
    how = ffi.new("prudent_export_options *", (name, single_precision, replace))
    arguments, guard = (given._native, encode(folder), how), given._callbacks.guard
    return Result(
        work(lib.prudent_export, *arguments, guard=guard, threads=threads, progress=progress)
    )


def starter_task(logs: Sequence[StrPath], *, settings: Settings | None = None) -> str:
    """A commented first task for these files, as YAML."""
    changes = Changes()
    changes.set(settings)
    files = [logs] if isinstance(logs, str) else logs
    return written(lib.prudent_starter_task, strings(files), strings(changes.overrides))


def task_reference() -> str:
    """Every task key with its default and meaning, as Markdown."""
    return written(lib.prudent_task_reference)
