"""Offline data sets, in the layouts of D4RL and Minari."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._native import Floats, StrPath
from ._observations import flatten_rows, numbers
from .errors import BadInput

# Each signal's column, and the keys that it goes by.
_SIGNALS = {
    "reward": ("rewards", "reward"),
    "cost": ("costs", "cost"),
    "terminated": ("terminals", "terminations", "terminated"),
    "truncated": ("timeouts", "truncations", "truncated"),
    "episode": ("episodes", "episode"),
}
OBSERVATION_KEYS = ("observations", "states")


@dataclass(frozen=True)
class Dataset:
    """Steps in order of time, with the values of each row in the task's order."""

    name: str
    observations: Floats
    actions: Floats
    next_observations: Floats | None
    signals: Mapping[str, Floats]
    """Any of the columns reward, cost, terminated, truncated and episode."""
    keys: tuple[str, ...] = ()
    """Those of the observations' columns, if they came as a dict of single numbers."""


def _first(arrays: Mapping[str, Any], keys: Iterable[str]) -> Any:
    return next((arrays[key] for key in keys if key in arrays), None)


def from_arrays(arrays: Mapping[str, Any], name: str = "data") -> Dataset:
    """Takes `observations` and `actions`, and any of D4RL's other keys or Minari's.

    One more observation than actions makes a whole episode, with the state that it ended in.
    """
    given = _first(arrays, OBSERVATION_KEYS)
    if given is None or "actions" not in arrays:
        raise BadInput(f"{name}: it needs 'observations' and 'actions', and has {list(arrays)}")
    observations = flatten_rows(given, f"{name}: observations")
    actions = flatten_rows(arrays["actions"], f"{name}: actions")
    following = _first(arrays, ("next_observations", "next_states"))
    if following is not None:
        following = flatten_rows(following, f"{name}: next_observations")
        if following.shape != observations.shape:
            raise BadInput(
                f"{name}: next_observations has the shape {following.shape}, and observations "
                f"{observations.shape}"
            )
    steps = len(actions)
    whole = following is None and len(observations) == steps + 1
    if not steps or (len(observations) != steps and not whole):
        raise BadInput(f"{name}: there are {len(observations)} observations and {steps} actions")

    signals = {}
    for column, keys in _SIGNALS.items():
        if (values := _first(arrays, keys)) is not None:
            signals[column] = numbers(values, f"{name}: {keys[0]}").ravel()
            if len(signals[column]) != steps:
                raise BadInput(f"{name}: there are {np.size(values)} {keys[0]} and {steps} actions")
    for column in signals.keys() & {"terminated", "truncated"}:
        if not np.isin(signals[column], (0, 1)).all():
            raise BadInput(f"{name}: {_SIGNALS[column][0]} must be true or false")
    if whole:
        actions = np.vstack([actions, actions[-1:]])
        signals = {"episode": _episode_numbers(signals, steps), **signals}
        signals = {
            column: np.append(values, values[-1] if column == "episode" else 0)
            for column, values in signals.items()
        }
    is_named = isinstance(given, Mapping) and len(given) == observations.shape[1]
    return Dataset(
        name, observations, actions, following, signals, tuple(sorted(given)) if is_named else ()
    )


def _episode_numbers(signals: Mapping[str, Floats], steps: int) -> Floats:
    ends = np.zeros(steps)
    for column in signals.keys() & {"terminated", "truncated"}:
        ends[1:] += signals[column][:-1]
    return np.cumsum(ends)


def _open_hdf5(path: Path) -> Any:
    try:
        import h5py
    except ImportError:
        raise ImportError(f"reading {path} needs h5py: pip install 'prudent[datasets]'") from None
    try:
        return h5py.File(path, "r")
    except OSError as error:
        raise BadInput(f"{path}: it cannot be read as HDF5: {error}") from None


def read_d4rl(path: StrPath, *, episode_steps: int | None = None) -> Dataset:
    """Reads one of D4RL's HDF5 files.

    Its oldest files do not mark time limits, and need the environment's as `episode_steps`.
    """
    keys = {"observations", "actions", "next_observations"}.union(*_SIGNALS.values())
    with _open_hdf5(Path(path)) as file:
        arrays = {key: _load(file[key]) for key in file if key in keys}
    if "observations" in arrays and "timeouts" not in arrays:
        if episode_steps:
            ends = arrays.get("terminals", np.zeros(len(arrays["observations"])))
            arrays["timeouts"] = _time_limits(np.ravel(ends), episode_steps)
        elif "next_observations" not in arrays:
            raise BadInput(
                f"{path}: it has neither timeouts nor next_observations, so its episodes cannot be "
                "told apart; use prudent.read_d4rl(path, episode_steps=...)"
            )
    return from_arrays(arrays, str(path))


def _time_limits(terminals: Any, limit: int) -> Any:
    rows = np.arange(len(terminals))
    starts = np.maximum.accumulate(np.where(np.roll(terminals, 1), rows, 0))
    return (rows - starts + 1) % limit == 0


def _load(node: Any) -> Any:
    """Minari stores a tuple as a group with the keys _index_0, _index_1 and so on."""
    if not hasattr(node, "keys"):
        return node[()]
    if "_index_0" in node:
        return tuple(_load(node[f"_index_{i}"]) for i in range(len(node)))
    return {key: _load(node[key]) for key in node}


_MINARI_KEYS = ("observations", "actions", "rewards", "terminations", "truncations")


def _stored_episodes(path: Path) -> Iterable[tuple[dict[str, Any], Any]]:
    with _open_hdf5(path) as file:
        names = [name for name in file if re.fullmatch(r"episode_\d+", name)]
        for name in sorted(names, key=lambda name: int(name.removeprefix("episode_"))):
            episode = file[name]
            costs = episode["infos/cost"][()] if "infos/cost" in episode else None
            yield {key: _load(episode[key]) for key in _MINARI_KEYS if key in episode}, costs


def read_minari(source: Any) -> Dataset:
    """Reads a Minari data set: its folder, its main_data.hdf5, or what `minari.load_dataset` gave.

    Only the last of these reads the Arrow format. Costs are taken from the infos' `cost`.
    """
    episodes: Iterable[tuple[dict[str, Any], Any]]
    if hasattr(source, "iterate_episodes"):
        name = str(getattr(source, "id", "data"))
        episodes = (
            (
                {key: getattr(episode, key) for key in _MINARI_KEYS},
                (episode.infos or {}).get("cost"),
            )
            for episode in source.iterate_episodes()
        )
    else:
        name, path = str(source), Path(source)
        files = [path / "data/main_data.hdf5", path / "main_data.hdf5", path]
        found = next((file for file in files if file.is_file()), None)
        if not found:
            raise BadInput(
                f"{name}: there is no main_data.hdf5 here; for Minari's other formats, give what "
                "minari.load_dataset returns"
            )
        episodes = _stored_episodes(found)
    parts = [_episode(*episode, f"{name}, episode {i}") for i, episode in enumerate(episodes)]
    return _join(parts, name)


def _episode(arrays: dict[str, Any], costs: Any, name: str) -> Dataset:
    # Infos may begin with that of the reset.
    if costs is not None and "rewards" in arrays:
        arrays["costs"] = np.ravel(costs)[-len(arrays["rewards"]) :]
    return from_arrays(arrays, name)


def _join(episodes: list[Dataset], name: str) -> Dataset:
    if not episodes:
        raise BadInput(f"{name}: it has no episodes")
    shapes = {
        (part.observations.shape[1], part.actions.shape[1], *part.signals) for part in episodes
    }
    if len(shapes) > 1:
        raise BadInput(f"{name}: its episodes differ in their sizes or their keys")
    signals = {
        column: np.concatenate([part.signals[column] for part in episodes])
        for column in episodes[0].signals
    }
    lengths = [len(part.actions) for part in episodes]
    signals["episode"] = np.repeat(np.arange(len(episodes), dtype=np.float64), lengths)
    observations = np.vstack([part.observations for part in episodes])
    actions = np.vstack([part.actions for part in episodes])
    return Dataset(name, observations, actions, None, signals, episodes[0].keys)


def read(path: StrPath) -> Dataset:
    """Reads a folder as Minari's, and an HDF5 file by the layout that it has."""
    if not Path(path).is_dir():
        with _open_hdf5(Path(path)) as file:
            if not any(name.startswith("episode_") for name in file) or "observations" in file:
                return read_d4rl(path)
    return read_minari(path)
