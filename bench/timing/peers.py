"""The papers' workloads, each beside its peer on the same cores."""

import json
import re
import statistics
import subprocess
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from harness import (
    PAPER_SETTINGS,
    SHARED,
    Settings,
    command,
    measure,
    print_header,
    print_row,
    prudent,
)

from timing.chain import read_states, write_chain
from timing.fronts import C, Command
from timing.rates import peak
from timing.session import Session, cores, on_cores

NAN = float("nan")
FULL: Settings = {"controller.precision": "full"}
LIMITS: Settings = {
    "controller.guard": "true",
    "hazards.unseen.budget": 0,
    "hazards.fast": "{when: abs(v) > 1, budget: 0}",
}

LARGE_SETTINGS: Settings = {
    **PAPER_SETTINGS,
    "model.members": 5,
    "model.hidden": "[200, 200, 200, 200]",
    "model.activation": "silu",
    "model.epochs": 30,
    "controller.horizon": 30,
    "controller.population": 500,
    "controller.particles": 20,
}

# As the peer's cases: 100 inducing points and 40 steps, with 50 and 10 basis functions.
POLICIES: dict[str, tuple[str, Settings]] = {
    "paper_size": ("pendulum-robust", {}),
    "cartpole_size": ("cartpole-swingup", {"controller.basis": 10}),
}
OFFLINE: Settings = {"learn": "null", "model.inducing": 100, "evaluate.episodes": 0}


def ask_peer(python: str | None, script: Path, *words: object) -> str:
    if not python or not script.exists():
        return ""
    return subprocess.check_output([python, str(script), *map(str, words)], text=True)


def dense_gflop(widths: Sequence[int], passes: int) -> float:
    return 2e-9 * passes * sum(inputs * outputs for inputs, outputs in pairwise(widths))


def actions(session: Session) -> None:
    paper, large = (session.folder / name / "controller.npz" for name in ("paper", "large"))
    settings = {**PAPER_SETTINGS, "evaluate.episodes": 2}
    _, memory = measure(command("run", "cartpole", "--out", paper.parent, settings=settings))
    summary = json.loads((paper.parent / "summary.json").read_text())
    most = cores() * peak(summary["kernels"])

    def show(name: str, seconds: float, gflop: float, workload: str) -> None:
        theirs = float(ask_peer(session.jax, SHARED / "peers/jax_planner.py", workload) or NAN)
        ours = 1e3 * seconds
        print_row([name, ours, theirs, theirs / ours, f"{gflop / seconds / most:.0%}"])

    print_header("Work", "prudent, ms", "JAX, ms", "Ratio", "Dense work, of the peak")
    widths, epochs = (5, 200, 200, 200, 8), 50
    epoch = summary["model"]["fit_seconds"] / epochs
    show("An epoch, paper size", epoch, dense_gflop(widths, 3 * 4 * 9_500), "train-paper")

    # The states are those that the controller really meets.
    met = read_states(paper.with_name("episodes.csv"), ["x", "v", "theta", "omega"], 100)
    gflop = dense_gflop(widths, 5 * 10 * 200 * 12)
    show("An action, paper size", Command().act(paper, met, {}), gflop, "plan-paper")
    show("The same, `precision: full`", Command().act(paper, met, FULL), gflop, "plan-paper")

    chain = write_chain(session.folder, 18, 6, 5_000)
    prudent("run", chain.task, "--out", large.parent, settings=LARGE_SETTINGS)
    gflop = dense_gflop((24, 200, 200, 200, 200, 36), 5 * 30 * 500 * 20)
    for name, precision in [("An action, large", {}), ("The same, `precision: full`", FULL)]:
        show(name, Command().act(large, chain.states[:3], precision), gflop, "plan-large")

    plain, limited = (C().act(paper, met, limits) for limits in ({}, LIMITS))
    print(f"\nThe guard and two budgets, at the paper's size: {limited / plain - 1:+.0%}")
    print(f"Peak memory of the paper-size run: {memory:.0f} MB")
    for file in (paper, large):
        load = statistics.median(C().load(file) for _ in range(5))
        print(f"Loading the {file.parent.name} controller: {1e3 * load:.3g} ms")


def gradient_ms(session: Session, task: str, settings: Settings) -> float:
    every = {**OFFLINE, "data.collect": 400, **settings}
    search = prudent("run", task, "--out", session.folder / task, settings=every)["controller"]
    return float(1e3 * search["search_seconds"] / search["gradient_evaluations"])


def gradients(session: Session) -> None:
    """The peer has no guard, so the ratio is without one."""
    print_header("One core", "prudent, ms", "JAX, ms", "Ratio", "With the guard, ms")
    with on_cores(1):
        text = ask_peer(session.jax, SHARED / "peers/jax_policy_gradient.py")
        peer = dict(re.findall(r"^(\w+) .* wall (\S+) ms", text, re.M))
        for name, (task, settings) in POLICIES.items():
            ours, guarded = (
                gradient_ms(session, task, {**settings, "controller.guard": guard})
                for guard in ("false", "true")
            )
            theirs = float(peer.get(name, NAN))
            print_row([task, ours, theirs, theirs / ours, guarded])


def sparse_gp(session: Session) -> None:
    settings = {
        **OFFLINE,
        "data.collect": 2_000,
        "model.approximation": "variational",
        "model.min_noise_sd": 0,
        "plant.sensor_sd": 0.01,
        "controller": "{horizon: 1}",
    }
    print_header("2,000 rows", "prudent, s", "GPyTorch, s", "Ratio", "Its bound less ours, a row")
    for task, angle in [("pendulum-robust", 0), ("cartpole-swingup", 2)]:
        out = session.folder / task
        runs = [prudent("run", task, "--out", out, settings=settings) for _ in range(5)]
        ours = statistics.median(run["model"]["fit_seconds"] for run in runs)
        script = Path(__file__).with_name("gpytorch_peer.py")
        text = ask_peer(session.torch, script, out / "controller.npz", angle)
        theirs, gap = map(float, text.split()) if text else (NAN, NAN)
        print_row([task, ours, theirs, theirs / ours, gap])
