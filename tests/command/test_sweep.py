import csv
import json
import os
import shutil
import signal
import statistics
import subprocess
import time

import numpy as np
import pytest
from conftest import BUILD, ROOT

SMALL = ["model.steps=100", "data.collect=200", "plant.steps=8", "evaluate.episodes=2"]
SMALL = [f"--set={setting}" for setting in (*SMALL, "controller.horizon=5")]
GRID = ["--grid", "controller.beta=0,1", "--grid", "evaluate.perturb=0,0.1", "--seeds", 3]


def rows(folder):
    return list(csv.DictReader((folder / "sweep.csv").open()))


def stamps(folder):
    return {path.parent.name: path.stat().st_mtime_ns for path in folder.glob("*/summary.json")}


def test_a_sweep_has_a_row_for_each_run_and_medians_over_the_seeds(prudent):
    summary = prudent.json("sweep", "pendulum", *SMALL, *GRID, "--seed", 4, "--out", "out")
    out = prudent.folder / "out"
    assert json.loads((out / "summary.json").read_text()) == summary
    table = rows(out)
    assert [(row["controller.beta"], row["evaluate.perturb"], row["seed"]) for row in table] == [
        (beta, perturb, seed) for beta in "01" for perturb in ("0", "0.1") for seed in "456"
    ]
    own = ["report.html", "summary.json", "sweep.csv"]
    assert sorted(os.listdir(out)) == sorted([row["run"] for row in table] + own)
    for row in table:
        evaluation = json.loads((out / row["run"] / "summary.json").read_text())["evaluation"]
        assert float(row["evaluation.return"]) == evaluation["return"]
    for index, setting in enumerate(summary["table"]):
        returns = [float(row["evaluation.return"]) for row in table[3 * index :][:3]]
        assert len(set(returns)) == 3
        assert setting["numbers"]["evaluation.return"] == {
            "median": statistics.median(returns),
            "low": min(returns),
            "high": max(returns),
        }


@pytest.mark.parametrize(
    "fixed, grid",
    [
        ([], ["controller.beta=0,1", "evaluate.perturb=0,0.1", "hazards.unseen.budget=null,0"]),
        ([], ["model.hidden=[8, 8],[16]", "reward=min(omega, 0),theta"]),
        (["learn.episodes=2"], ["controller.population=16,32", "evaluate.episodes=1,2"]),
        (
            ["model={kind: gp, inducing: 10, epochs: 5}", "controller={kind: policy, epochs: 3}"],
            ["controller.optimizer=adam,lbfgs", "controller.basis=2,3"],
        ),
    ],
)
def test_each_run_is_what_the_run_command_gives(prudent, fixed, grid):
    fixed = [*SMALL, *(f"--set={setting}" for setting in fixed)]
    flags = [f"--grid={axis}" for axis in grid]
    summary = prudent.json(
        "sweep", "pendulum", *fixed, *flags, "--seeds=1", "--threads=3", "--out=s"
    )
    for run in summary["runs"]:
        settings = [f"--set={key}={value}" for key, value in run["settings"].items()]
        prudent("run", "pendulum", *fixed, *settings, "--out", "alone", "--force")
        folders = prudent.folder / "alone", prudent.folder / "s" / run["folder"]
        for name in ("episodes.csv", "task.yaml"):
            assert (folders[0] / name).read_text() == (folders[1] / name).read_text()
        alone, swept = (np.load(folder / "controller.npz") for folder in folders)
        assert sorted(alone) == sorted(swept)
        assert all(np.array_equal(alone[name], swept[name]) for name in alone)


def start(prudent, *words):
    line = [BUILD / "prudent", *map(str, words)]
    return subprocess.Popen(line, cwd=prudent.folder, stdout=subprocess.DEVNULL)


def test_a_killed_sweep_goes_on_and_ends_with_the_same_numbers(prudent):
    words = ["sweep", "pendulum", *SMALL, *GRID, "--set=plant.steps=60"]
    prudent(*words, "--threads", 1, "--out", "whole")
    out = prudent.folder / "out"
    process = start(prudent, *words, "--threads", 2, "--out", "out")
    while len(stamps(out)) < 2 and process.poll() is None:
        time.sleep(0.001)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    finished = stamps(out)
    assert len(finished) < 12

    # One model for each seed serves all four settings.
    assert 2 <= len(list(out.glob(".shared/model-*.npz"))) <= 3

    prudent(*words, "--threads", 2, "--out", "out")
    assert finished.items() <= stamps(out).items()
    for name in ("sweep.csv", "summary.json", "report.html"):
        assert (out / name).read_bytes() == (prudent.folder / "whole" / name).read_bytes()
    assert not list(out.rglob("*.part")) and not (out / ".shared").exists()


def test_a_failed_run_ends_nothing_and_is_tried_again(prudent):
    shutil.copy(ROOT / "examples/heater.csv", prudent.folder / "first.csv")
    words = ["sweep", ROOT / "examples/heater.yaml", "--set=model.steps=100", "--seeds=1"]
    words += ["--grid=data.files=later.csv,first.csv", "--out=out"]
    done = prudent(*words, status=1)
    assert "1 of 2 runs failed" in done.stdout and "later.csv: cannot open it" in done.stdout
    failed, finished = rows(prudent.folder / "out")
    assert (failed["status"], finished["status"]) == ("failed", "ok")
    assert "later.csv" in failed["error"] and finished["verdict"]

    shutil.copy(ROOT / "examples/heater.csv", prudent.folder / "later.csv")
    prudent(*words)
    later, first = rows(prudent.folder / "out")
    assert later["states.kelvin.rmse"] == first["states.kelvin.rmse"] != ""


def test_a_folder_takes_a_larger_sweep_but_no_other_work_unasked(prudent):
    log = prudent.folder / "log.csv"
    shutil.copy(ROOT / "examples/heater.csv", log)
    words = ["sweep", ROOT / "examples/heater.yaml", "--set=model.steps=100", "--out=out"]
    words += ["--set=data.files=log.csv"]
    out = prudent.folder / "out"
    prudent(*words, "--grid=controller.beta=1", "--seeds=1")
    first = stamps(out)
    words += ["--grid=controller.beta=0,1"]
    prudent(*words, "--seeds=2")
    larger = stamps(out)
    assert len(larger) == 4 and first.items() < larger.items()

    assert "exists already" in prudent.refuses(*words, "--seeds=1")
    assert "another task" in prudent.refuses(*words, "--seeds=2", "--set=model.steps=50")
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-1]))
    assert "other logs" in prudent.refuses(*words, "--seeds=2")
    assert stamps(out) == larger
    prudent(*words, "--seeds=2", "--force")
    assert not stamps(out).items() & larger.items()

    prudent("run", "pendulum", *SMALL, "--out", "run")
    assert "exists already" in prudent.refuses("sweep", "pendulum", *SMALL, "--out", "run")


def test_values_stay_text_in_folder_names_and_in_the_csv(prudent):
    values = ["-omega/2", "-omega*2", "+omega", "max(omega, 1)"]
    flags = ["--grid", "reward=" + ",".join(values), "--seeds=1", "--out=out"]
    prudent("sweep", "pendulum", *SMALL, "--set=hazards={'=1+1,\"': omega > 0}", *flags)
    table = rows(prudent.folder / "out")
    assert [row["reward"] for row in table] == ["'-omega/2", "'-omega*2", "'+omega", values[3]]
    assert 'evaluation.hazards.=1+1,"' in table[0]
    assert len(stamps(prudent.folder / "out")) == 4


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--grid=controller.betta=0,1"], "the nearest known key is 'beta'"),
        (["--grid=controller.beta"], "KEY=V1,V2"),
        (["--grid=controller.beta=0,,1"], "a value is empty"),
        (["--grid=controller.beta=0, 0"], "given twice"),
        (["--grid=repeat=1", "--grid=repeat=2"], "given twice"),
        (["--grid=seed=1,2"], "--seeds"),
        (["--seeds=0"], "above 0"),
        (["--seeds=100001"], "at most"),
        ([f"--grid=parameters.p{i}=1,2,3,4,5" for i in range(16)], "at most"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(prudent, flags, message):
    assert message in prudent.refuses("sweep", "pendulum", *flags)
    assert not os.listdir(prudent.folder)
