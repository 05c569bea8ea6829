import json
import subprocess

import numpy as np
import pytest
import yaml
from conftest import BUILD, ROOT, Prudent

HEATER = [ROOT / "examples/heater.yaml", "--set=model.steps=500"]


@pytest.fixture(scope="module")
def heater(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    limits = ["--set=action.watts.max_rate=2", "--set=fallback=hold", "--set=controller.horizon=8"]
    Prudent(folder)("run", *HEATER, *limits, "--set=parameters.target.min=300",
                    "--set=parameters.target.max=340", "--out", "out")  # fmt: skip
    return folder / "out"


def watts(prudent, controller, *lines, flags=()):
    done = prudent("act", controller, *flags, stdin="\n".join(lines) + "\n")
    return [float(row.split(",")[0]) for row in done.stdout.splitlines()[1:]]


def test_limits_go_on_from_what_was_applied(prudent, heater):
    assert watts(prudent, heater, "kelvin", "300", "300", "nan", "reset", "300") == [10, 20, 20, 10]
    for column in ["watts", "applied_watts", "Applied_Watts"]:
        rows = [f"{column},kelvin", "30,300", ",300", "5,300", "42,nan", "7", "x,300"]
        assert watts(prudent, heater, *rows) == pytest.approx([40, 50, 15, 42, 42, 52], abs=0.1)
    twice = prudent.refuses("act", heater, stdin="kelvin,watts,applied_watts\n")
    assert "more than one column for the action 'watts'" in twice


def test_a_stored_controller_takes_a_new_rate_limit_but_no_new_delay(prudent, heater):
    assert watts(prudent, heater, "kelvin", "300", flags=["--set=action.watts.max_rate=1"]) == [5]
    assert "fitted with 'action'" in prudent.refuses("act", heater, "--set=action.watts.max=9")
    assert "fitted with 'delay'" in prudent.refuses("act", heater, "--set=delay=5")
    assert "limit of 100 decisions" in prudent.refuses("run", *HEATER, "--set=delay=505")


def test_the_written_task_keeps_the_rigs_settings(heater):
    task = yaml.safe_load((heater / "task.yaml").read_text())
    assert task["parameters"] == {"target": {"value": 320, "min": 300, "max": 340}}
    assert task["fallback"] == {"watts": "hold"} and task["action"]["watts"]["max_rate"] == 2


def test_an_impossible_deadline_gives_the_fallback(prudent, heater):
    flags = ["--set=controller.deadline=1e-9", "--set=fallback=4"]
    done = prudent("act", heater, *flags, stdin="kelvin\n310\n")
    assert done.stdout.splitlines()[1] == "4,nan,deadline"


def test_run_reports_latency_and_a_period_that_cannot_be_met(prudent, heater):
    latency = json.loads((heater / "summary.json").read_text())["latency"]
    times = [latency[f"{name}_seconds"] for name in ["median", "p90", "p99", "max"]]
    assert times[0] > 0 and times == sorted(times) and latency["meets_period"]

    task = """
        state: [x]
        action: {u: {min: -1, max: 1}}
        dt: 1e-9
        reward: -x^2
        plant: {next: {x: x / 2 + u}, steps: 10}
        data: {collect: 100}
        model: {steps: 50}
        """
    prudent.write("quick.yaml", task)
    assert "dt cannot be met on this machine" in prudent("run", "quick.yaml").stdout
    text = prudent("run", "quick.yaml", "--set=controller.deadline=1e-10").stdout
    assert "no time to plan in 100% of decisions" in text and "ms is not met" in text


def test_excitation_keeps_the_rate_limit_to_its_last_row(prudent):
    limited = ["--set=action.power.max_rate=5", "--set=fallback=100", "--set=data.collect=1500"]
    rows = prudent("collect", ROOT / "examples/rig.yaml", "--excite", *limited).stdout.splitlines()
    power = np.array([100] + [float(row.split(",")[1]) for row in rows[1:]])
    assert np.abs(np.diff(power)).max() == pytest.approx(50)
    assert power[-1] == 100 and power.max() > 2000


def test_the_example_drives_a_rig_in_another_process(prudent):
    """What it does in real time depends on the machine's load, so only its course is checked."""
    small = ["--set=data.collect=2000", "--set=model.steps=500", "--set=evaluate.episodes=0"]
    prudent("run", ROOT / "examples/swing.yaml", *small, "--out=s")
    line = [BUILD / "examples/fixed_rate", prudent.folder / "s/controller.npz", "1.5"]
    *rows, last = [row.split() for row in subprocess.check_output(line, text=True).splitlines()]
    assert [float(row[0]) for row in rows] == [0, 0.5, 1, 1.5]
    assert any(abs(float(row[5])) > 1 for row in rows) or int(last[0]) > 0
    assert any(abs(float(row[3])) < 2.9 for row in rows) or int(last[0]) > 0
