"""Every feature at every size, through each interface."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path

from harness import Settings, print_header, print_row

from timing.chain import write_chain
from timing.fronts import Front, open_fronts
from timing.session import Session


@dataclass(frozen=True)
class Size:
    states: int
    actions: int
    rows: int
    ensemble: Settings = field(default_factory=dict)
    gp: Settings = field(default_factory=dict)
    planner: Settings = field(default_factory=dict)
    policy: Settings = field(default_factory=dict)


SIZES = {
    "small": Size(1, 1, 200, planner={"controller.population": 7}),
    "usual": Size(4, 1, 2_000),
    "odd": Size(
        7,
        3,
        1_111,
        {"model.hidden": "[77, 53]", "model.members": 3, "model.batch": 50},
        {"model.inducing": 37},
        {"controller.population": 37, "controller.particles": 5},
    ),
    "tenfold": Size(40, 10, 20_000, policy={"controller.starts": 1, "controller.epochs": 4}),
}

HORIZON: Settings = {"controller.horizon": 20}
GP: Settings = {"model.kind": "gp"}

# A fixed amount of work, so that sizes can be compared.
ENSEMBLE: Settings = {"model.steps": 2_000}
POLICY: Settings = {
    "controller.kind": "policy",
    "controller.epochs": 10,
    "controller.rounds": 1,
    "controller.restarts": 0,
}
COPY: Settings = {"export": "{decisions: 400, episodes: 4}"}

MODES: dict[str, Settings] = {
    "cem": {"controller.search": "cem"},
    "mppi": {"controller.search": "mppi"},
    "ts1": {"controller.propagation": "ts1"},
    "CVaR": {"controller.cvar": 0.5},
    "a budget": {"hazards.high": "{when: x0 > 0.5, budget: 0}"},
    "max_rate": {"action.u0.max_rate": 5},
}

Job = Callable[[Front], float]


def jobs(folder: Path, size: Size) -> Iterator[tuple[str, Job]]:
    chain = write_chain(folder, size.states, size.actions, size.rows)
    runs = {
        "ensemble planner": {**ENSEMBLE, **size.ensemble, **size.planner},
        "GP planner": {**GP, **size.gp, **size.planner},
        "ensemble policy": {**ENSEMBLE, **size.ensemble, **POLICY},
        "GP policy": {**GP, **size.gp, **POLICY, **size.policy},
    }
    files = {name: folder / name / "controller.npz" for name in runs}

    yield "Read the log", methodcaller("read", chain.task)
    for name, settings in runs.items():
        run = methodcaller("run", chain.task, folder / name, {**settings, **HORIZON})
        yield f"Run: {name}", run
    for name in ("ensemble planner", "GP policy"):
        yield f"Load: {name}", methodcaller("load", files[name])
        yield f"Check: {name.split()[0]}", methodcaller("check", files[name], chain.log)
        yield f"Export: {name}", methodcaller("export", files[name], folder / "c", COPY)
    for name, file in files.items():
        yield f"Act: {name}", methodcaller("act", file, chain.states, {})
    for mode, changes in MODES.items():
        yield (
            f"Plan: {mode}",
            methodcaller("act", files["ensemble planner"], chain.states, changes),
        )


def everything(session: Session) -> None:
    fronts = open_fronts(session.fronts)
    for name in session.sizes:
        size = SIZES[name]
        print(f"{name}: {size.states} states, {size.actions} actions, {size.rows} rows\n")
        print_header("ms", *fronts)
        for feature, job in jobs(session.folder, size):
            print_row([feature, *(1e3 * job(front) for front in fronts.values())])
        print()
