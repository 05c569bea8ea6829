"""Open-loop error and coverage on the seven real logs in ../shared/logs, scored as its README says.

python3 bench/real_logs.py [--seeds N] [--set KEY=VALUE]... [LOG]...
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from harness import SHARED, Settings, print_header, print_row, prudent

LOGS = SHARED / "logs"


class Rig(NamedTuple):
    file: str
    states: list[str]
    actions: list[str]
    settings: Settings
    test_file: str | None = None  # otherwise the last 30% of its own
    steps: int = 10


PENDULUM = (["position", "velocity"], ["torque"], {"dt": 0.05, "angles": "[position]"})
HEATERS = {"dt": 5, "data.history": 6}
CRAFT = ["pitch", "roll", "omegax", "omegay", "omegaz"]
RIGS = {
    "pendulum-sac": Rig(
        "pendulum_dfki_sac.csv",
        *PENDULUM[:2],
        {**PENDULUM[2], "data.history": 2},
        "pendulum_dfki_energy.csv",
    ),
    "pendulum-energy": Rig(
        "pendulum_dfki_energy.csv",
        *PENDULUM[:2],
        {**PENDULUM[2], "data.history": 2},
        "pendulum_dfki_sac.csv",
    ),
    "pendubot": Rig(
        "pendubot_dfki_mcpilco.csv",
        ["pos_meas1", "pos_meas2", "vel_meas1", "vel_meas2"],
        ["tau_con1"],
        {"dt": 0.03, "angles": "[pos_meas1, pos_meas2]"},
    ),
    "tclab-mimo": Rig(
        "tclab_apm_mimo.txt", ["temperature_1", "temperature_2"], ["heater_1", "heater_2"], HEATERS
    ),
    "tclab-sine": Rig("tclab_nd_sine.csv", ["T1", "T2"], ["Q1", "Q2"], HEATERS),
    "dcmotor": Rig("dcmotor_prbs.csv", ["y"], ["u"], {"dt": 0.002, "data.history": 6}),
    "ionocraft": Rig(
        "ionocraft_stacked.csv",
        CRAFT,
        [f"m{motor}pwm_0tu" for motor in range(1, 5)],
        {
            **{f"data.columns.{name}": f"{name}_0tx" for name in CRAFT},
            **{f"data.columns.next_{name}": f"{name}_1fx" for name in CRAFT},
        },
        steps=1,
    ),
}


def split(rig: Rig, folder: Path) -> tuple[Path, Path]:
    """The log to fit on and the one to test on. Lines are cut apart, and otherwise left alone."""
    if rig.test_file:
        return LOGS / rig.file, LOGS / rig.test_file
    header, *rows = (line + b"\n" for line in (LOGS / rig.file).read_bytes().split(b"\n") if line)
    cut = int(0.7 * len(rows))
    (folder / "first.csv").write_bytes(b"".join([header, *rows[:cut]]))
    (folder / "rest.csv").write_bytes(b"".join([header, *rows[cut:]]))
    return folder / "first.csv", folder / "rest.csv"


def score(name: str, seed: int, settings: Settings | None = None) -> Any:
    rig = RIGS[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        first, rest = split(rig, folder)
        task = {
            "state": rig.states,
            "action": {action: {"min": -1e4, "max": 1e4} for action in rig.actions},
            "reward": 0,
            "data": {"files": [str(first)]},
        }
        (folder / "task.yaml").write_text(json.dumps(task))
        changes = {**rig.settings, **(settings or {})}
        prudent(
            "run", folder / "task.yaml", "--seed", seed, "--out", folder / "out", settings=changes
        )
        return prudent("check", folder / "out", "--data", rest, "--steps", rig.steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", default=list(RIGS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    settings = dict(assignment.split("=", 1) for assignment in arguments.set)

    keys = ["rmse", "hold_rmse", "linear_rmse", "coverage_95"]
    print_header("Log", "State", "Model", "As it is", "Least squares", "Coverage", "Verdict")
    for name in arguments.logs:
        checks = [score(name, seed, settings) for seed in range(arguments.seeds)]
        verdict = statistics.mode(check["verdict"] for check in checks)
        for state in RIGS[name].states:
            means = [statistics.mean(c["states"][state][key] for c in checks) for key in keys]
            print_row([name, state, *(f"{mean:.3g}" for mean in means), verdict])


if __name__ == "__main__":
    main()
