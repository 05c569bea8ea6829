"""A plant of any size: a ring of damped cells, each driven by its neighbour and an action."""

import csv
import json
import subprocess
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from harness import command

States = list[dict[str, float]]


@dataclass(frozen=True)
class Chain:
    task: Path
    log: Path
    states: States  # consecutive ones from the log, to act on


def read_states(log: Path, names: list[str], count: int) -> States:
    with log.open() as file:
        rows = islice(csv.DictReader(file), count)
        return [{name: float(row[name]) for name in names} for row in rows]


def write_chain(folder: Path, states: int, actions: int, rows: int) -> Chain:
    """A task with a log of `rows` transitions, and no plant."""
    names = [f"x{i}" for i in range(states)]
    task = {
        "state": names,
        "action": {f"u{a}": {"min": -1, "max": 1} for a in range(actions)},
        "dt": 0.1,
        "reward": "".join(f"-next_{name}^2" for name in names),
    }
    steps = {
        name: f"0.9 * {name} + 0.08 * sin(2 * {names[i - 1]}) + 0.2 * u{i % actions}"
        for i, name in enumerate(names)
    }
    simulator = {
        "plant": {"next": steps, "steps": 100, "sensor_sd": 0.001},
        "start": {name: {"min": -1, "max": 1} for name in names},
        "data": {"collect": rows},
    }
    path, log = (folder / f"chain-{states}-{rows}.{kind}" for kind in ("yaml", "csv"))
    path.write_text(json.dumps({**task, **simulator}))
    with log.open("w") as file:
        subprocess.run(command("collect", path, "--quiet"), stdout=file, check=True)
    path.write_text(json.dumps({**task, "data": {"files": [log.name]}}))
    return Chain(path, log, read_states(log, names, 30))
