import csv
import io
import json
import os
import resource
import subprocess
import zlib

import numpy as np
import pytest
import yaml
from conftest import BUILD, ROOT, shared

QUICK = ["--set", "model.steps=200", "--set", "data.collect=300", "--set", "plant.steps=12"]
QUICK += ["--set", "evaluate.episodes=2", "--set", "controller.horizon=8"]
FILES = ["controller.npz", "episodes.csv", "report.html", "summary.json", "task.yaml"]


def contents(folder, names=("controller.npz", "episodes.csv", "task.yaml")):
    return [(folder / name).read_bytes() for name in names]


def test_run_writes_its_results_and_prints_the_summary(prudent):
    summary = prudent.json("run", "pendulum", *QUICK, "--out", "deep/out")
    out = prudent.folder / "deep/out"
    assert sorted(os.listdir(out)) == FILES
    assert json.loads((out / "summary.json").read_text()) == summary
    assert summary["model"]["transitions"] == 300
    assert summary["model"]["fit_seconds"] > 0

    rows = list(csv.DictReader((out / "episodes.csv").open()))
    assert len(rows) == 24
    evaluation = summary["evaluation"]
    assert evaluation["return"] == pytest.approx(sum(float(row["reward"]) for row in rows) / 2)
    assert evaluation["hazards"]["unseen"] == sum(int(row["hazard_unseen"]) for row in rows) / 2

    arrays = np.load(out / "controller.npz")
    assert arrays["format_version"] == 1
    assert arrays["model/weights_0"].shape == (4, 4, 32)
    assert arrays["task"].tobytes() == (out / "task.yaml").read_bytes()
    resolved = yaml.safe_load(arrays["task"].tobytes())
    assert resolved["model"]["learning_rate"] == 0.01
    assert resolved["controller"]["population"] == 64


def test_results_have_equal_bits_at_every_thread_count_and_from_the_resolved_task(prudent):
    prudent("run", "cartpole", *QUICK, "--seed", 7, "--threads", 1, "--out", "one")
    prudent("run", "cartpole", *QUICK, "--seed", 7, "--threads", 3, "--out", "three")
    prudent("run", "one/task.yaml", "--threads", 2, "--out", "again")
    prudent("run", "one/task.yaml", "--seed", 8, "--out", "other")
    one, three, again, other = (
        contents(prudent.folder / name) for name in ["one", "three", "again", "other"]
    )
    assert one == three == again
    assert one[1] != other[1]


@pytest.mark.parametrize("kernels", ["avx2", "reference"])
def test_every_set_of_kernels_learns_the_same_model(prudent, kernels):
    words = ["run", "pendulum", *QUICK, "--set", "model={loss: one_step, epochs: 10}", "--json"]
    fastest = json.loads(prudent(*words).stdout)
    chosen = json.loads(prudent(*words, env={"PRUDENT_KERNELS": kernels}).stdout)
    assert chosen["kernels"] in (kernels, "reference")
    assert chosen["model"]["rmse"] == pytest.approx(fastest["model"]["rmse"], rel=0.05)


def test_evaluate_repeats_a_run_and_refuses_changes_that_need_a_refit(prudent):
    ran = prudent.json("run", "pendulum", *QUICK, "--out", "out")["evaluation"]
    assert prudent.json("evaluate", "out/controller.npz")["evaluation"]["returns"] == ran["returns"]
    assert prudent.json("evaluate", "out", "--seed", 1)["evaluation"]["returns"] != ran["returns"]
    changed = prudent.json("evaluate", "out", controller__horizon=3, evaluate__episodes=1)
    assert changed["evaluation"]["episodes"] == 1
    assert "run the task again" in prudent.refuses("evaluate", "out", "--set", "model.members=2")


def test_earlier_results_are_never_destroyed_unasked(prudent):
    prudent("run", "pendulum", *QUICK, "--out", "out")
    before = contents(prudent.folder / "out", FILES)
    assert "--force" in prudent.refuses("run", "cartpole", *QUICK, "--out", "out")
    assert "--force" in prudent.refuses("evaluate", "out", "--out", "out")

    full_disk = subprocess.run(
        [BUILD / "prudent", "run", "cartpole", *QUICK, "--out", prudent.folder / "out", "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        capture_output=True,
    )
    assert full_disk.returncode == 1
    assert sorted(os.listdir(prudent.folder / "out")) == FILES
    assert contents(prudent.folder / "out", FILES) == before

    prudent("run", "cartpole", *QUICK, "--out", "out", "--force")
    assert contents(prudent.folder / "out", FILES) != before
    prudent("run", "pendulum", *QUICK)
    prudent("run", "pendulum", *QUICK)
    assert len(os.listdir(prudent.folder / "runs")) == 2


def test_a_collected_log_gives_the_model_that_collecting_does(prudent):
    log = prudent("collect", "cartpole", *QUICK).stdout
    prudent("collect", "cartpole", *QUICK, "--out", "log.csv")
    assert (prudent.folder / "log.csv").read_text() == log
    assert "--force" in prudent.refuses("collect", "cartpole", *QUICK, "--out", "log.csv")
    assert np.genfromtxt(io.StringIO(log), delimiter=",", names=True)["theta"].min() > -0.10472

    prudent("run", "cartpole", *QUICK, "--out", "plant")
    logged = ["--set", "data.collect=null", "--set", "data.files=[log.csv]"]
    prudent("run", "cartpole", *QUICK, *logged, "--out", "log")
    plant, log = (np.load(prudent.folder / name / "controller.npz") for name in ["plant", "log"])
    for name in ["data/transitions", "data/follows", "model/weights_1"]:
        assert np.array_equal(plant[name], log[name])


def test_paths_are_relative_to_the_task_and_logs_are_not_joined(prudent):
    for name in ["a", "b"]:
        rows = "".join(f"{k},{(k - 1) ** 3 % 23},{k**3 % 23}\n" for k in range(21))
        prudent.write(f"rig/{name}.csv", "t,x,u\n" + rows)
    task = "state: [x]\naction: {u: {min: 0, max: 2}}\nreward: x\ndata: {files: [a.csv, b.csv]}"
    summary = prudent.json("run", prudent.write("rig/task.yaml", task), model__steps=50)
    assert summary["model"]["transitions"] == 40
    assert "evaluation" not in summary


def test_a_hazards_name_stays_text(prudent):
    name = '=SUM(A1), "x"\n'
    hazards = f"hazards={{{json.dumps(name)}: theta > 0}}"
    summary = prudent.json("run", "pendulum", *QUICK, "--set", hazards, "--out", "out")
    assert list(summary["evaluation"]["hazards"]) == [name]
    assert next(csv.reader((prudent.folder / "out/episodes.csv").open()))[-1] == "hazard_" + name


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Commands:"),
        (["fly"], "unknown command 'fly'"),
        (["run"], "needs a TASK"),
        (["run", "cartpol"], "the nearest built-in is 'cartpole'"),
        (["run", "none.yaml"], "none.yaml: cannot open it"),
        (["run", "cartpole", "pendulum"], "takes one TASK"),
        (["run", "cartpole", "--sede", "1"], "does not take '--sede'"),
        (["run", "cartpole", "--seed"], "--seed needs a value"),
        (["run", "cartpole", "--seed", "-1"], "whole number"),
        (["run", "cartpole", "--threads", "0"], "--threads needs"),
        (["run", "cartpole", "--set", "reward=x +"], "--set reward=x +: reward: the formula ends"),
        (["run", "cartpole", "--set", "reward=null"], "reward is missing"),
        (["run", "cartpole", "--set", "plant=null"], "no source of data"),
        (["run", "cartpole", "--set", "data.collect=5"], "needs at least 10"),
        (["run", "cartpole", "--set", "data.files=none.csv"], "none.csv: cannot open it"),
        (["run", "cartpole", "--out", "/dev/null/out"], "cannot write there"),
        (["act", "none.npz"], "none.npz: cannot open it"),
    ],
)
def test_bad_usage_gives_status_2_and_leaves_nothing(prudent, words, message):
    assert message in prudent.refuses(*words)
    assert os.listdir(prudent.folder) == []


def with_checksum(arrays):
    total = sum(
        zlib.crc32(name.encode() + np.array(array.shape, "<u8").tobytes() + array.tobytes())
        for name, array in arrays.items()
        if name != "checksum"
    )
    return {**arrays, "checksum": np.int64(total)}


def test_a_changed_controller_file_is_checked(prudent):
    prudent("run", "pendulum", *QUICK, "--out", "out")
    arrays = dict(np.load(prudent.folder / "out/controller.npz"))
    for save in [np.savez, np.savez_compressed]:
        save(prudent.folder / "same.npz", **arrays)
        prudent("evaluate", "same.npz")

    weights = arrays["model/weights_0"]
    for change, message in [
        ({"format_version": np.int64(2)}, "format_version is 2"),
        ({"model/weights_0": weights[:, 1:]}, "'model/weights_0' has a type or shape"),
        ({"model/weights_0": weights * np.nan}, "not finite"),
        ({"extra": np.array([{}], dtype=object)}, "pickled arrays are never read"),
        ({"task": np.frombuffer(b"state: [", np.uint8)}, "bad YAML"),
    ]:
        np.savez(prudent.folder / "bad.npz", **with_checksum({**arrays, **change}))
        assert message in prudent.refuses("evaluate", "bad.npz")
    np.savez(prudent.folder / "bad.npz", **{**arrays, "model/weights_0": weights * 2})
    assert "it was changed" in prudent.refuses("evaluate", "bad.npz")
    assert "not a controller" in prudent.refuses("evaluate", "out/task.yaml")


def test_the_reference_page_is_the_table_of_settings(prudent):
    assert prudent("help", "settings").stdout == (ROOT / "docs/settings.md").read_text()
    assert "--set KEY=VALUE" in prudent("run", "--help").stdout


def test_the_papers_task_runs_with_the_papers_method(prudent):
    task = shared("tasks/cartpole-paper.yaml")
    cut = {"model__epochs": 1, "data__collect": 200, "plant__steps": 2, "evaluate__episodes": 1}
    assert prudent.json("run", task, "--out", "out", **cut)["evaluation"]["return"] == 2
    resolved = yaml.safe_load((prudent.folder / "out/task.yaml").read_text())
    assert resolved["controller"].items() >= yaml.safe_load(task.read_text())["controller"].items()


def test_a_real_log_gives_a_controller_that_answers(prudent):
    summary = prudent.json("run", shared("tasks/pendulum-rig.yaml"), "--out", "out")
    assert summary["model"]["transitions"] == pytest.approx(800, abs=5)
    answer = prudent("act", "out/controller.npz", stdin="position,velocity\n3.14,0\n").stdout
    torque, _, status = answer.splitlines()[1].split(",")
    assert abs(float(torque)) <= 1.5
    assert status == "ok"


FINISH_LINE = """
state: [x, v]
action: {u: {min: -1, max: 1}}
dt: 0.1
terminate: x > 1
start: {x: {min: -1, max: 0.9}, v: {min: -0.5, max: 1}}
plant: {steps: 60, next: {x: x + dt * v, v: 0.95 * v + dt * u}}
data: {collect: 2000, hold: 10}
model: {steps: 500}
reward: -1
evaluate: {episodes: 0}
"""


def test_a_planner_ends_an_episode_only_if_that_is_a_goal(prudent):
    prudent.json("run", prudent.write("task.yaml", FINISH_LINE), "--out", "out")

    def ends(**settings):
        summary = prudent.json(
            "evaluate", "out", start="{x: -0.5, v: 0}", evaluate__episodes=2, **settings
        )
        return summary["evaluation"]["terminated"]

    assert ends(controller__termination_penalty=0) == 2
    assert ends(reward="100 * (next_x > 1) - 1") == 2
    assert ends(reward="100 * (next_x > 1) - 1", controller__guard="false") == 2
    assert ends(reward="100 * (next_x > 1)") == 2
    assert ends(reward="100 * (next_x > 1) - 0.1 * u^2") == 2
    assert ends(reward="2 + next_x") == 0
    assert ends(reward="next_x - 1") == 0
    assert ends() == 0
