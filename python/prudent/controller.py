"""A fitted model, and the means to act with it."""

import tempfile
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._callbacks import Callbacks, Function, Functions
from ._native import (
    Floats,
    StrPath,
    call,
    create,
    decode,
    doubles,
    encode,
    ffi,
    lib,
    names,
    strings,
    thread_count,
)
from ._observations import in_order, numbers
from ._task import Changes, Hazards, Settings
from .errors import BadInput

Observation = ArrayLike | Mapping[str, Any] | None


class Decision(NamedTuple):
    """What came with an action."""

    status: str
    """`ok`, `deadline`, `infeasible`, `outside_data` or `bad_state`."""
    uncertainty: float
    """About 1 where the model is as sure as usual; NaN for a fallback."""


class Plan(NamedTuple):
    """A row for each step: the action, and the mean state after it."""

    actions: Floats
    states: Floats


class Prediction(NamedTuple):
    """The next states, with the variance from lack of data and that of the noise."""

    mean: Floats
    epistemic_variance: Floats
    aleatoric_variance: Floats


class Assessment(NamedTuple):
    """What a controller makes of some steps."""

    reward: Floats
    terminated: NDArray[np.bool_]
    hazards: dict[str, NDArray[np.bool_]]


class Controller:
    """Comes from `run` or `load`. A copy or a pickle of it starts a new episode.

    Calls from several threads take turns; give each thread a `clone` to work at once.
    """

    states: tuple[str, ...]
    """What `act` reads: the task's `state`, and then its `inputs`."""
    derived_states: tuple[str, ...]
    """These follow the states in plans, predictions and callbacks."""
    actions: tuple[str, ...]
    hazards: tuple[str, ...]
    period: float
    """The seconds from one decision to the next."""

    def __init__(self, native: Any, callbacks: Callbacks, threads: int | None) -> None:
        self._native, self._callbacks, self._threads = native, callbacks, threads
        self._seed: int | None = None
        self._lock = threading.Lock()
        self._decision: Any = None
        observed = lib.prudent_controller_states(native)
        every = names(partial(lib.prudent_controller_state_name, native))
        self.states, self.derived_states = every[:observed], every[observed:]
        self.actions = names(partial(lib.prudent_controller_action_name, native))
        self.hazards = names(partial(lib.prudent_controller_hazard_name, native))
        self.period = lib.prudent_controller_period(native)
        self._state, self._action = np.empty(observed), np.empty(len(self.actions))
        self._act = partial(
            lib.prudent_controller_act, native, doubles(self._state), doubles(self._action)
        )

    def __repr__(self) -> str:
        return f"<Controller from {list(self.states)} to {list(self.actions)}>"

    def act(self, observation: Observation) -> Floats:
        """Chooses an action, which is always finite and within the limits. Call it once a period.

        The observation has the states in order, or by name. If it is None or not finite, the
        action is the task's fallback and `decision` says so.
        """
        values = observation
        if not isinstance(values, np.ndarray) or values.shape != self._state.shape:
            values = np.nan if observation is None else in_order(observation, self.states)
        with self._lock:
            self._state[:] = values
            self._decision = self._act()
            self._callbacks.guard.check()
            return self._action.copy()

    @property
    def decision(self) -> Decision | None:
        """What came with the last action of this episode."""
        last = self._decision
        return last and Decision(decode(lib.prudent_outcome_name(last.outcome)), last.uncertainty)

    def applied(self, action: ArrayLike) -> None:
        """Says what the rig was really given in place of the last action."""
        values = np.ascontiguousarray(numbers(action, "an action").ravel())
        if values.size != len(self.actions):
            raise BadInput(f"the action has {values.size} values, not those of {self.actions}")
        with self._lock:
            lib.prudent_controller_applied(self._native, doubles(values))

    def reset(self, seed: int | None = None) -> None:
        """Starts a new episode, and with a seed, new random numbers. Parameters are kept."""
        if seed is not None and not 0 <= seed < 2**64:
            raise BadInput(f"a seed must be from 0 to 2^64 - 1, not {seed}")
        with self._lock:
            self._decision = None
            if seed is None:
                lib.prudent_controller_reset(self._native)
            else:
                lib.prudent_controller_reseed(self._native, seed)
                self._seed = seed

    def set(self, /, **parameters: float) -> None:
        """Changes some of the task's `parameters`, in turn."""
        with self._lock:
            for name, value in parameters.items():
                call(lib.prudent_controller_set, self._native, encode(name), float(value))

    def plan(self) -> Plan:
        """The plan behind the last action. It has no rows if there was none."""
        widths = len(self.actions), len(self.states + self.derived_states)
        with self._lock:
            plan = lib.prudent_controller_plan(self._native)
            self._callbacks.guard.check()
            actions, states = (
                np.array(ffi.unpack(rows, plan.steps * width) if plan.steps else []).reshape(
                    -1, width
                )
                for rows, width in zip((plan.actions, plan.states), widths, strict=True)
            )
        return Plan(actions, states)

    def _rows(self, **arrays: ArrayLike) -> tuple[tuple[int, ...], list[Floats]]:
        """The shape of the batch, and each array broadcast over it."""
        checked = []
        for what, given in arrays.items():
            wanted = self.actions if what == "actions" else self.states + self.derived_states
            if set(wanted) <= set(getattr(given, "columns", ())):
                given = given[list(wanted)]  # type: ignore[index, call-overload]
            values = np.atleast_1d(numbers(given, what))
            if len(wanted) == 1 and values.ndim == 1 and values.size != 1:
                values = values[:, None]
            if values.shape[-1] != len(wanted):
                raise BadInput(f"{what} has the shape {values.shape}; a row must hold {wanted}")
            checked.append(values)
        try:
            batch = np.broadcast_shapes(*(values.shape[:-1] for values in checked))
        except ValueError:
            shapes = " and ".join(str(values.shape) for values in checked)
            raise BadInput(f"the shapes {shapes} do not have the same rows") from None
        spread = (np.broadcast_to(values, (*batch, values.shape[-1])) for values in checked)
        return batch, [np.ascontiguousarray(values) for values in spread]

    def predict(self, states: ArrayLike, actions: ArrayLike) -> Prediction:
        """Predicts one decision ahead for a row, or a batch of any shape."""
        batch, rows = self._rows(states=states, actions=actions)
        prediction = Prediction(*(np.empty(rows[0].shape) for _ in Prediction._fields))
        buffers = map(doubles, [*rows, *prediction])
        call(lib.prudent_controller_predict, self._native, int(np.prod(batch)), *buffers)
        return prediction

    def assess(self, states: ArrayLike, actions: ArrayLike, next_states: ArrayLike) -> Assessment:
        """The rewards, ends and hazards that plans go by, whether they were given or learnt."""
        batch, rows = self._rows(states=states, actions=actions, next_states=next_states)
        reward, ended = np.empty(batch), np.empty(batch, np.bool_)
        inside = np.empty((*batch, len(self.hazards)), np.bool_)
        buffers = [*map(doubles, [*rows, reward])]
        buffers += [ffi.from_buffer("bool[]", truths) for truths in (ended, inside)]
        with self._lock:
            guard = self._callbacks.guard
            call(lib.prudent_controller_assess, self._native, reward.size, *buffers, guard=guard)
        return Assessment(
            reward, ended, {name: inside[..., h] for h, name in enumerate(self.hazards)}
        )

    def clone(self, threads: int | None = None) -> "Controller":
        """Another controller that shares this one's model, and starts a new episode."""
        threads = threads or self._threads
        with self._lock:
            twin = cloned(self._native, self._callbacks, threads)
            twin._seed = self._seed
        return twin

    def save(self, path: StrPath) -> None:
        """Writes a controller.npz, in place of any at `path`. It cannot hold functions."""
        with self._lock:
            call(lib.prudent_controller_save, self._native, encode(path))

    def _contents(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "controller.npz"))
            return Path(folder, "controller.npz").read_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._contents(), self._callbacks.functions, self._threads, self._seed)

    def __copy__(self) -> "Controller":
        return self.clone()


def cloned(native: Any, callbacks: Callbacks, threads: int | None) -> Controller:
    twin = create("prudent_controller", lib.prudent_controller_clone, native, thread_count(threads))
    return Controller(twin, callbacks, threads)


def opened(
    path: StrPath, overrides: list[str], callbacks: Callbacks, threads: int | None
) -> Controller:
    texts = strings(overrides)
    listed = ffi.new("char *[]", texts)
    options = ffi.new("prudent_load_options *", (thread_count(threads), listed, callbacks.fields))
    path = Path(path, "controller.npz") if Path(path).is_dir() else path
    function, guard = lib.prudent_controller_load, callbacks.guard
    native = create("prudent_controller", function, encode(path), options, guard=guard)
    return Controller(native, callbacks, threads)


def reopened(
    contents: bytes, overrides: list[str], callbacks: Callbacks, threads: int | None
) -> Controller:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "controller.npz").write_bytes(contents)
        return opened(folder, overrides, callbacks, threads)


def _restore(
    contents: bytes, functions: Functions, threads: int | None, seed: int | None
) -> Controller:
    controller = reopened(contents, [], Callbacks(functions), threads)
    controller.reset(seed)
    return controller


def load(
    path: StrPath,
    *,
    settings: Settings | None = None,
    reward: Function | None = None,
    terminate: Function | None = None,
    hazards: Hazards | None = None,
    threads: int | None = None,
) -> Controller:
    """Opens a controller.npz, or the one in a run's folder.

    `settings` may change any key that needs no new fit. Functions that it was made with must be
    given again.
    """
    changes = Changes()
    changes.set(settings, terminate=terminate, hazards=hazards)

    # A reward function needs no override, which would make a policy be searched for again.
    functions = changes.functions()
    functions.reward = reward or functions.reward
    return opened(path, changes.overrides, Callbacks(functions), threads)
