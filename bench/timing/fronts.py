"""The same jobs through C, the command and Python. Each returns seconds."""

import array
import importlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from harness import PRUDENT, REJECTED, Settings, command

from timing.chain import States
from timing.session import PROGRAMS

# With nothing kept, a run is refused as soon as every transition has been made.
KEEP_NOTHING: Settings = {"data.keep": 0}

# These refusals come once the work is done. So short an export may well give too poor a copy.
EXCUSES = ("the data gives 0 transitions", "the copy is ")


class Front(Protocol):
    def read(self, task: Path) -> float: ...
    def run(self, task: Path, out: Path, settings: Settings) -> float: ...
    def load(self, controller: Path) -> float: ...
    def act(self, controller: Path, states: States, settings: Settings) -> float: ...
    def check(self, controller: Path, log: Path) -> float: ...
    def export(self, controller: Path, out: Path, settings: Settings) -> float: ...


def timed(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def is_excused(message: str) -> bool:
    return any(excuse in message for excuse in EXCUSES)


def finish(line: list[str]) -> str:
    done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode not in (0, REJECTED) and not is_excused(done.stderr):
        raise RuntimeError(f"{' '.join(line)}\n{done.stderr}")
    return done.stdout


class C:
    def call(self, *words: object, settings: Settings | None = None) -> float:
        overrides = [f"{key}={value}" for key, value in (settings or {}).items()]
        line = [str(word) for word in (PROGRAMS / "time_calls", *words, *overrides)]
        return statistics.median(map(float, finish(line).split()))

    def read(self, task: Path) -> float:
        return self.call("run", task, "-", settings=KEEP_NOTHING)

    def run(self, task: Path, out: Path, settings: Settings) -> float:
        return self.call("run", task, out, settings=settings)

    def load(self, controller: Path) -> float:
        return self.call("load", controller, "-")

    def act(self, controller: Path, states: States, settings: Settings) -> float:
        file = controller.with_name("states.bin")
        file.write_bytes(array.array("d", [x for state in states for x in state.values()]))
        return self.call("act", controller, file, settings=settings)

    def check(self, controller: Path, log: Path) -> float:
        return self.call("check", controller, log)

    def export(self, controller: Path, out: Path, settings: Settings) -> float:
        return self.call("export", controller, out, settings=settings)


class Command:
    """All but an action include starting the process."""

    def call(self, *words: object, settings: Settings | None = None) -> float:
        return timed(lambda: finish(command(*words, settings=settings)))

    def read(self, task: Path) -> float:
        out = task.with_name("unused")
        return self.call("run", task, "--out", out, settings=KEEP_NOTHING)

    def run(self, task: Path, out: Path, settings: Settings) -> float:
        return self.call("run", task, "--out", out, "--force", settings=settings)

    def load(self, controller: Path) -> float:
        return self.call("act", controller)

    def act(self, controller: Path, states: States, settings: Settings) -> float:
        """From writing a state to reading its action."""
        line, pipe = command("act", controller, settings=settings), subprocess.PIPE
        rows = [",".join(states[0]), *(",".join(map(str, state.values())) for state in states)]
        with subprocess.Popen(line, stdin=pipe, stdout=pipe, text=True) as process:

            def answer(row: str) -> float:
                assert process.stdin and process.stdout
                began = time.perf_counter()
                print(row, file=process.stdin, flush=True)
                if not process.stdout.readline():
                    raise RuntimeError(" ".join(line))
                return time.perf_counter() - began

            return statistics.median([answer(row) for row in rows][1:])

    def check(self, controller: Path, log: Path) -> float:
        return self.call("check", controller, "--data", log)

    def export(self, controller: Path, out: Path, settings: Settings) -> float:
        return self.call("export", controller, "--out", out, "--force", settings=settings)


class Python:
    def __init__(self) -> None:
        sys.path.append(str(PRUDENT.parent / "python"))
        self.prudent: Any = importlib.import_module("prudent")
        self.numpy: Any = importlib.import_module("numpy")
        self.yaml: Any = importlib.import_module("yaml")

    def parsed(self, settings: Settings) -> Settings:
        return {key: self.yaml.safe_load(str(value)) for key, value in settings.items()}

    def attempt(self, job: Callable[[], object]) -> None:
        try:
            job()
        except self.prudent.Error as refusal:
            if not is_excused(str(refusal)):
                raise

    def read(self, task: Path) -> float:
        return timed(lambda: self.attempt(lambda: self.prudent.run(task, settings=KEEP_NOTHING)))

    def run(self, task: Path, out: Path, settings: Settings) -> float:
        parsed = self.parsed(settings)
        return timed(lambda: self.prudent.run(task, settings=parsed, out=out, replace=True))

    def load(self, controller: Path) -> float:
        return timed(lambda: self.prudent.load(controller))

    def act(self, controller: Path, states: States, settings: Settings) -> float:
        loaded = self.prudent.load(controller, settings=self.parsed(settings))
        rows = iter(self.numpy.array([list(state.values()) for state in states]))
        return statistics.median(timed(lambda: loaded.act(next(rows))) for _ in states)

    def check(self, controller: Path, log: Path) -> float:
        return timed(lambda: self.prudent.check(controller, log))

    def export(self, controller: Path, out: Path, settings: Settings) -> float:
        load = partial(self.prudent.load, controller, settings=self.parsed(settings))
        return timed(lambda: self.attempt(lambda: self.prudent.export(load(), out, replace=True)))


FRONTS: dict[str, Callable[[], Front]] = {"C": C, "command": Command, "Python": Python}


def open_fronts(names: Iterable[str]) -> dict[str, Front]:
    fronts = {}
    for name in names:
        try:
            fronts[name] = FRONTS[name]()
        except ImportError as lack:
            print(f"{name} is skipped: {lack}.\n")
    return fronts
