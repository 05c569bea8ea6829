"""check, init and excitation, on logs of a small simulated rig."""

import csv
import io
import json

import numpy as np
import pytest
import yaml
from conftest import ROOT

TASK = """
state: [x]
inputs: [room]
action: {u: {min: -1, max: 1}}
dt: 1
reward: -(next_x - room - 0.5)^2
model: {steps: 600}
data: {files: [first.csv]}
"""


def simulate(seed, rows=1500, gain=0.2, spread=1.0):
    """x moves a tenth of the way to the room's value, plus gain u, plus noise of SD 0.01."""
    draw = np.random.default_rng(seed)
    u = np.repeat(draw.uniform(-spread, spread, rows // 5), 5)
    room = np.repeat(draw.uniform(-1, 1, rows // 50), 50)
    x = np.zeros(rows)
    for k in range(rows - 1):
        x[k + 1] = x[k] + 0.1 * (room[k] - x[k]) + gain * u[k] + 0.01 * draw.normal()
    return np.column_stack([x, room, u])


def save(prudent, name, table):
    np.savetxt(prudent.folder / name, table, delimiter=",", header="x,room,u", comments="")
    return name


@pytest.fixture
def fitted(prudent):
    save(prudent, "first.csv", simulate(0))
    summary = prudent.json("run", prudent.write("task.yaml", TASK), "--out", "out")
    assert summary["verdict"] == "trust"
    return "out/controller.npz"


def test_scores_agree_with_numpy_and_with_the_rigs_own_noise(prudent, fitted):
    first, test, steps = simulate(0), simulate(1, rows=3000), 7
    result = prudent.json("check", fitted, "--data", save(prudent, "b.csv", test), "--steps", steps)
    scores, count = result["states"]["x"], len(test) - steps
    assert list(result["states"]) == ["x"]
    assert (result["verdict"], result["windows"]) == ("trust", count)

    def rms(errors):
        return pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)

    design = np.column_stack([first[:-1], np.ones(len(first) - 1)])
    weights = np.linalg.lstsq(design, np.diff(first[:, 0]), rcond=None)[0]
    x = test[:count, 0]
    for k in range(steps):
        x = x + np.column_stack([x, test[k : k + count, 1:], np.ones(count)]) @ weights
    assert scores["linear_rmse"] == rms(x - test[steps:, 0])
    assert scores["hold_rmse"] == rms(test[:count, 0] - test[steps:, 0])

    decay = 0.9 ** np.arange(steps)
    assert scores["rmse"] == pytest.approx(0.01 * np.linalg.norm(decay), rel=0.12)
    assert 0.9 < scores["coverage_95"] < 0.99
    assert len(scores["by_step"]["rmse"]) == steps
    assert result["actions"]["u"]["effect"]["x"] == pytest.approx(0.2 * decay.sum(), rel=0.03)
    assert result["outside_data"] < 0.1


def test_a_rig_that_has_changed_is_rejected_with_status_3(prudent, fitted):
    changed = save(prudent, "b.csv", simulate(1, gain=-0.2))
    text = prudent("check", fitted, "--data", changed, changed, "--out", "checked", status=3).stdout
    assert "do not close the loop" in text
    summary = json.loads((prudent.folder / "checked/summary.json").read_text())
    assert (summary["verdict"], summary["data"]["files"]) == ("reject", 2)


def test_a_log_beyond_the_training_data_is_doubted(prudent, fitted):
    result = prudent.json("check", fitted, "--data", save(prudent, "b.csv", simulate(1, spread=6)))
    assert result["outside_data"] > 0.25
    assert result["verdict"] == "doubt"


def test_a_target_beyond_the_data_is_doubted(prudent, fitted):
    result = prudent.json("check", fitted, "--data", "first.csv", reward="-(x - 9)^2")
    assert result["verdict"] == "doubt"
    assert f"past x = {simulate(0)[:, 0].max():.4g}" in str(result["findings"])


def test_check_names_what_it_lacks(prudent, fitted):
    short = save(prudent, "b.csv", simulate(1)[:8])
    assert "needs --data" in prudent.refuses("check", fitted)
    assert "has 7 steps, not the 9" in prudent.refuses(
        "check", fitted, "--data", short, "--steps", 9
    )
    assert prudent.json("check", fitted, "--data", short)["steps"] == 7
    assert "run the task again" in prudent.refuses(
        "check", fitted, "--data", short, "--set", "data.history=1"
    )


def test_a_rejected_run_still_writes_everything(prudent):
    save(prudent, "first.csv", simulate(0, spread=0))
    done = prudent("run", prudent.write("task.yaml", TASK), "--out", "out", status=3)
    assert "u never moved" in done.stdout
    assert prudent("act", "out", stdin="room,x\n0,0\n").stdout.splitlines()[1].startswith("0,")


def test_act_takes_inputs_and_follows_them(prudent, fitted):
    lines = prudent("act", fitted, stdin="x,room\n0.3,-0.8\n0.3,0.8\n").stdout.splitlines()
    assert [round(float(line.split(",")[0])) for line in lines[1:]] == [-1, 1]
    assert "lacks the state 'room'" in prudent.refuses("act", fitted, stdin="x\n")


def test_init_writes_a_task_that_runs(prudent):
    lines = ["Rig 7", "n;Time (ms);Level [m];pump #;spare;Level [m];note: 'x';Set point"]
    for k, (x, _, u) in enumerate(simulate(0, rows=400)):
        lines.append(f"{k};{250 * k};{x:.4f};{u:.4f};0;{x:.4f};ok;{k // 99}".replace(".", ","))
    log = prudent.write('my "log".csv', "\r\n".join(lines))
    text = prudent("init", log, log).stdout
    task = yaml.safe_load(text)
    assert (task["state"], list(task["action"]), task["dt"]) == (["Level"], ["pump"], 0.25)
    assert task["action"]["pump"]["max"] == pytest.approx(1, abs=0.05)
    assert text.count("DECIDE") >= 5

    prudent("init", log, log, "--out", "sub/first.yaml")
    assert "--force" in prudent.refuses("init", log, "--out", "sub/first.yaml")
    summary = prudent.json("run", "sub/first.yaml", model__steps=100)
    assert summary["model"]["transitions"] == 2 * 399


def test_init_takes_a_log_with_no_header_and_refuses_one_with_no_numbers(prudent):
    np.savetxt(prudent.folder / "bare.txt", simulate(0, rows=200)[:, [0, 2]])
    task = yaml.safe_load(prudent("init", "bare.txt", "--set", "data.period=0.5").stdout)
    assert task["data"]["columns"] == {"column_1": 1, "column_2": 2}
    assert (list(task["action"]), task["dt"]) == (["column_2"], 0.5)
    assert "no rows of two or more numbers" in prudent.refuses("init", ROOT / "LICENSE")


def test_an_excitation_stays_in_bounds_and_moves_each_action_on_its_own(prudent):
    task = "{state: x, dt: 0.5, action: {a: {min: 2, max: 5}, b: {min: -1, max: 1}}}"
    assert "--excite" in prudent.refuses("collect", prudent.write("task.yaml", task))
    header, *rows = csv.reader(io.StringIO(prudent("collect", "task.yaml", "--excite").stdout))
    time, a, b = np.array(rows, float).T
    assert header == ["time", "a", "b"]
    assert np.all(np.diff(time) == 0.5)
    assert 2 <= a.min() < 2.2 and 4.8 < a.max() <= 5
    assert (a[-1], b[-1]) == (2, 0)
    assert abs(np.corrcoef(a, b)[0, 1]) < 0.3
    holds = np.diff(np.flatnonzero(np.diff(a)))
    assert holds.min() == 1 and 30 < holds.max() <= 50


def test_keep_does_not_guess_the_next_row_in_a_log_of_whole_transitions(prudent):
    rows = (f"{i % 7},{i % 3 - 1},{i % 5},20,0,{int(i % 4 == 0)}" for i in range(40))
    prudent.write("first.csv", "\n".join(["x,u,next_x,room,fault,next_fault", *rows, ""]))
    task = prudent.write("task.yaml", TASK)
    assert "data.columns" in prudent.refuses("run", task, "--set=data.keep=not next_fault")
    flags = ["--set=data.keep=not next_fault", "--set=data.columns.next_fault=next_fault"]
    summary = json.loads(prudent("run", task, *flags, "--json", status=None).stdout)
    assert summary["data"]["left_out"]["keep"] == 10
