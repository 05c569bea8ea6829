"""Does the verdict on a log agree with how control then goes? Simulated rigs, good and spoilt.

python3 bench/verdicts.py [--seeds N] [--verbose] [CASE]...
"""

import argparse
import json
import math
import random
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from harness import command, print_header, print_row, prudent

State = tuple[float, float]
Dynamics = Callable[[State, float], State]

DT, TARGET = 0.1, 0.5


def heater(state: State, u: float) -> State:
    return state[0] + DT * (1.5 * u - state[0] - 0.2 * state[0] ** 3), 0


def second_order(stiffness: float, damping: float) -> Dynamics:
    def step(state: State, u: float) -> State:
        speed = state[1] + DT * (6 * u - stiffness * math.sin(state[0]) - damping * state[1])
        return state[0] + DT * speed, speed

    return step


SPRING, SERVO, UPRIGHT = second_order(5.5, 2), second_order(0, 1), second_order(-3, 0.5)


class Rig(NamedTuple):
    dynamics: Dynamics
    sees: int = 2  # how many of the states are measured
    noise: float = 0.003
    pushes: float = 0.0  # the SD of an unlogged disturbance on the action
    delay: int = 0
    gains: State = (0, 0)  # of the feedback under which the log was taken
    excitation: float = 1.0
    history: int = 0
    logs_another_signal: bool = False
    rows: int = 1500


RIGS = {
    "heater": Rig(heater, sees=1),
    "noisy heater": Rig(heater, sees=1, noise=0.02, history=2),
    "delayed heater, with history": Rig(heater, sees=1, delay=4, history=5),
    "spring": Rig(SPRING),
    "short log of a spring": Rig(SPRING, rows=200),
    "spring by position, with history": Rig(SPRING, sees=1, history=3),
    "servo under feedback, with steps": Rig(SERVO, gains=(0.6, 0.2), excitation=0.6, pushes=0.03),
    "upright under feedback, with steps": Rig(UPRIGHT, gains=(1.2, 0.4), excitation=1.2),
    "delayed servo, with history": Rig(SERVO, delay=2, gains=(0.4, 0.2), excitation=0.4, history=3),
    "delayed heater": Rig(heater, sees=1, delay=6),
    "delayed servo": Rig(SERVO, delay=2, gains=(0.4, 0.2), excitation=0.4),
    "delayed spring": Rig(SPRING, delay=3),
    "spring by position": Rig(SPRING, sees=1),
    "servo under feedback alone": Rig(SERVO, gains=(0.6, 0.2), excitation=0, pushes=0.6),
    "upright under feedback alone": Rig(UPRIGHT, gains=(1.2, 0.4), excitation=0, pushes=0.5),
    "heater that never moved": Rig(heater, sees=1, excitation=0, pushes=0.5),
    "heater barely stirred": Rig(heater, sees=1, noise=0.05, excitation=0.01),
    "spring swamped by noise": Rig(SPRING, noise=1.5),
    "wrong column": Rig(SPRING, logs_another_signal=True),
}


class Simulation:
    def __init__(self, rig: Rig, seed: int) -> None:
        self.rig, self.draw = rig, random.Random(seed)
        self.state: State = (0, 0)
        self.on_the_way = deque([0.0] * rig.delay)

    def measure(self) -> list[float]:
        return [value + self.draw.gauss(0, self.rig.noise) for value in self.state[: self.rig.sees]]

    def apply(self, u: float, pushes: float) -> None:
        self.on_the_way.append(u)
        push = self.draw.gauss(0, pushes)
        self.state = self.rig.dynamics(self.state, self.on_the_way.popleft() + push)


def record(rig: Rig, seed: int) -> str:
    plant, lines, level = Simulation(rig, seed), [",".join(["x", "v"][: rig.sees] + ["u"])], 0.0
    for _ in range(rig.rows):
        if plant.draw.random() < 0.15:
            level = rig.excitation * plant.draw.uniform(-1, 1) * (0.6 if rig.sees > 1 else 1)
        seen = plant.measure()
        feedback = sum(gain * value for gain, value in zip(rig.gains, seen, strict=False))
        u = max(-1, min(1, level - feedback))
        logged = plant.draw.uniform(-1, 1) if rig.logs_another_signal else u
        lines.append(",".join(map(str, [*seen, logged])))
        plant.apply(u, rig.pushes)
    return "\n".join(lines) + "\n"


def control_error(rig: Rig, seed: int, folder: Path) -> float:
    """The RMS distance from the target once it should have settled, as a share of the move."""
    plant, misses = Simulation(rig, seed + 1000), []
    line = command("act", folder, "--threads", 1)
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as act:
        assert act.stdin and act.stdout
        print(",".join(["x", "v"][: rig.sees]), file=act.stdin, flush=True)
        act.stdout.readline()
        for _ in range(120):
            print(*plant.measure(), sep=",", file=act.stdin, flush=True)
            plant.apply(float(act.stdout.readline().split(",")[0]), 0)
            misses.append(plant.state[0] - TARGET)
    return math.sqrt(sum(miss**2 for miss in misses[60:]) / 60) / TARGET


def judge(name: str, seed: int) -> tuple[Any, float]:
    rig = RIGS[name]
    task = {
        "state": ["x", "v"][: rig.sees],
        "action": {"u": {"min": -1, "max": 1}},
        "dt": DT,
        "reward": f"-(next_x - {TARGET})^2",
        "data": {"files": ["log.csv"], "history": rig.history},
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "log.csv").write_text(record(rig, seed))
        (folder / "task.yaml").write_text(json.dumps(task))
        summary = prudent("run", folder / "task.yaml", "--seed", seed, "--out", folder / "out")
        return summary, control_error(rig, seed, folder / "out")


def agrees(verdict: str, error: float) -> bool:
    """Control goes well within a tenth of the move, and only that should be trusted."""
    return (verdict == "trust") == (error < 0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(RIGS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()

    print_header("Rig", "Verdicts", "Control errors, %")
    outcomes = []
    for name in arguments.cases:
        runs = [judge(name, seed) for seed in range(arguments.seeds)]
        outcomes += [(summary["verdict"], error) for summary, error in runs]
        errors = " ".join(f"{100 * error:.0f}" for _, error in runs)
        print_row([name, " ".join(summary["verdict"] for summary, _ in runs), errors])
        for finding in runs[0][0]["findings"] if arguments.verbose else []:
            print("   ", finding["level"], finding["reason"])
    agreed = sum(agrees(*outcome) for outcome in outcomes)
    passed = sum(verdict == "trust" and error > 1 for verdict, error in outcomes)
    print(f"\nAgreed in {agreed} of {len(outcomes)}; trusted {passed} that diverged.")


if __name__ == "__main__":
    main()
