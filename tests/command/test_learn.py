"""Online learning, resuming from logs, perturbed evaluation, and the settings behind them."""

import csv
import statistics

import numpy as np
import pytest
import yaml

NPZ = "controller.npz"

TROLLEY = """
state: [x, v]
action: {u: {min: -1, max: 1}}
dt: 0.2
reward: -(next_x - 0.5)^2
hazards: {fast: {when: v > 0.8, budget: 0.2}}
plant:
  parameters: {push: 2}
  next: {x: x + dt * v, v: v + dt * (push * u - v)}
  steps: 20
start: {x: -1, v: 0}
learn: {episodes: 3}
model: {kind: gp}
controller: {kind: policy, basis: 6, epochs: 20}
evaluate: {episodes: 2}
"""


@pytest.fixture
def task(prudent):
    return prudent.write("task.yaml", TROLLEY)


def arrays(prudent, folder):
    return {name: a.tobytes() for name, a in np.load(prudent.folder / folder / NPZ).items()}


def test_another_kind_takes_none_of_the_old_kinds_settings(prudent, task):
    def stored(folder):
        return yaml.safe_load(np.load(prudent.folder / folder / NPZ)["task"].tobytes())

    text = TROLLEY.replace("{kind: gp}", "{kind: gp, epochs: 3}").replace(
        "basis: 6", "particles: 16"
    )
    task, quick = prudent.write("task.yaml", text), {"learn": 1, "evaluate__episodes": 0}
    prudent.json("run", task, "--out", "same", model__kind="GP", **quick)
    assert stored("same")["model"]["epochs"] == 3
    prudent.json("run", task, "--out", "other", model__kind="ensemble", model__steps=20, **quick)
    assert stored("other")["model"].get("epochs") is None


def test_learning_counts_its_totals_and_has_equal_bits_at_every_thread_count(prudent, task):
    summary = prudent.json("run", task, "--out", "one", "--threads", 1)
    assert summary["model"]["transitions"] == 60
    assert summary["learn"]["plant_seconds"] == pytest.approx(12)
    assert len(summary["learn"]["returns"]) == 2
    assert summary["evaluation"]["return"] > -20  # staying put gives -45
    risk = summary["controller"]["hazards"]["fast"]
    assert risk["met"] and risk["risk"] <= 0.2

    shorter = prudent.json("run", task, "--out", "short", learn=1)["controller"]
    assert 0 < shorter["gradient_evaluations"] != summary["controller"]["gradient_evaluations"]
    prudent("run", task, "--out", "three", "--threads", 3)
    prudent("run", "one/task.yaml", "--out", "again")
    assert arrays(prudent, "one") == arrays(prudent, "three") == arrays(prudent, "again")


def test_a_budget_that_cannot_be_met_is_reported_and_the_policy_is_still_useful(prudent, task):
    unavoidable = "--set=hazards.fast={when: -0.6 < x < -0.1, budget: 0.01}"
    text = prudent("run", task, "--out", "out", unavoidable).stdout
    assert "the budget of 0.01 is NOT met; the least risk reached" in text
    assert prudent.json("evaluate", "out")["evaluation"]["return"] > -20


def test_learning_resumes_from_a_controller_and_each_new_log(prudent, task):
    for seed in (1, 2):
        prudent("collect", task, "--seed", seed, "--out", f"{seed}.csv", "--set=data.collect=30")
    rig = {"learn": "null"}
    first = prudent.json("run", task, "--out", "a", data__files="1.csv", **rig)
    second = prudent.json("run", task, "--out", "b", "--resume", "a", data__files="2.csv", **rig)
    assert (first["model"]["transitions"], second["model"]["transitions"]) == (30, 60)
    assert second["data"]["resumed"] == 30

    # Listing the old log again adds nothing, and with no search the policy is the one resumed.
    idle = {"controller__epochs": 1, "controller__restarts": 0, "hazards": "{}"}
    words = ["run", task, "--out", "c", "--resume", f"b/{NPZ}"]
    third = prudent.json(*words, data__files="[1.csv, 2.csv]", **rig, **idle)
    assert third["model"]["transitions"] == 60
    assert third["evaluation"]["return"] == pytest.approx(second["evaluation"]["return"])

    online = prudent.json("run", task, "--out", "d", "--resume", "b", learn=1)
    assert online["model"]["transitions"] == 80
    assert "'dt' must be as it was" in prudent.refuses("run", task, "--resume", "b", "--set=dt=0.1")
    assert "nowhere" in prudent.refuses("run", task, "--resume", "nowhere")


def test_resuming_is_not_advised_before_there_is_a_controller(prudent, task):
    words = ["run", task, "--out=out", "--set=controller={kind: planner}"]
    assert "a model needs at least" in prudent.refuses(*words, "--set=data.history=15")
    message = prudent.refuses(*words)
    assert "no controller yet" in message and "--resume" not in message


def test_a_gp_resumes_with_a_longer_history(prudent, task):
    settings = {"learn": "null", "data__collect": 60, "evaluate__episodes": 0}
    settings |= {"model": "{kind: gp, epochs: 5}", "controller": "{horizon: 3}"}
    prudent.json("run", task, "--out", "a", **settings)
    prudent.json("run", task, "--out", "b", "--resume", "a", data__history=1, **settings)
    before, after = (np.load(prudent.folder / name / NPZ)["model/centres"] for name in "ab")
    assert (len(before), len(after)) == (3, 6)


def test_a_policy_is_searched_for_again_only_if_a_setting_changes(prudent, task):
    policy = "{kind: policy, epochs: 10, restarts: 0}"
    prudent.json("run", task, "--out", "out", learn="null", data__collect=60, controller=policy)
    stored, same, changed = (
        prudent("act", "out", *flags, stdin="x,v\n0.2,0\n").stdout
        for flags in [[], ["--set=controller.epochs=10"], ["--set=controller.epochs=30"]]
    )
    assert stored == same != changed


def test_an_action_that_the_log_never_moved_is_held_where_it_was(prudent, task):
    prudent.json("collect", task, "--out", "log.csv", action__fan="{min: 3, max: 3}")
    settings = {"learn": "null", "data__files": "log.csv", "action__fan": "{min: 0, max: 9}"}
    summary = prudent.json("run", task, "--out", "out", **settings)
    assert summary["controller"]["narrowed"] == {"fan": {"min": 3, "max": 3}}
    assert summary["evaluation"]["return"] > -20
    assert prudent("act", "out", stdin="x,v\n0,0\n").stdout.splitlines()[1].split(",")[1] == "3"


def episodes(prudent, **settings):
    """For each episode: the push that the plant had, and the first action."""
    prudent.json("evaluate", "out", "--out", "tried", "--force", evaluate__episodes=200, **settings)
    rows = list(csv.DictReader((prudent.folder / "tried/episodes.csv").open()))
    firsts = [float(row["u"]) for row in rows[::20]]
    return [float(row["v"]) / 0.2 / u for row, u in zip(rows[1::20], firsts, strict=True)], firsts


@pytest.mark.parametrize("controller", ["{kind: policy, epochs: 3}", "{horizon: 3, population: 2}"])
def test_parameters_and_sensors_are_perturbed_together_or_apart(prudent, task, controller):
    settings = {"controller": controller, "hazards": "{}", "action__u__min": 0.1, "start__x": 0}
    prudent.json("run", task, "--out", "out", learn=1, **settings)
    pushes, actions = episodes(prudent)
    assert pushes == pytest.approx([2] * 200)

    pushes, same = episodes(prudent, evaluate__perturb="{parameters: 0.1}")
    assert statistics.mean(pushes) == pytest.approx(2, abs=0.05)
    assert statistics.stdev(pushes) == pytest.approx(0.2, rel=0.2)
    assert same == actions

    unchanged, noisy = episodes(prudent, evaluate__perturb="{sensors: {x: 2}}")
    assert unchanged == pytest.approx([2] * 200)
    assert noisy != actions

    both, noisy = episodes(prudent, evaluate__perturb=0.1)
    assert both == pytest.approx(pushes)
    assert episodes(prudent, evaluate__perturb="{parameters: 0.1, sensors: 0.1}")[1] == noisy


def test_a_plants_sensor_noise_is_logged_but_does_not_move_the_plant(prudent, task):
    def log(*flags):
        text = prudent("collect", task, "--set=data.collect=2000", *flags).stdout
        return np.loadtxt(text.splitlines()[1:], delimiter=",")

    noise = log("--set=plant.sensor_sd={v: 0.3}") - log()
    assert noise.std(axis=0) == pytest.approx([0, 0, 0, 0.3, 0], abs=0.015)


def test_the_printed_settings_choose_adam_for_the_model_too(prudent, task):
    printed = "{kind: policy, optimizer: adam, epochs: 5, lambda: 20, restarts: 0}"
    summary = prudent.json("run", task, "--out", "out", controller=printed)
    assert summary["controller"]["gradient_evaluations"] == 3 * 5
    assert summary["controller"]["hazards"]["fast"]["multiplier"] == pytest.approx(20, abs=1)
    resolved = yaml.safe_load((prudent.folder / "out/task.yaml").read_text())
    assert resolved["model"]["optimizer"] == "adam"


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("controller.goal={y: 1}", "'y' is not a state"),
        ("controller.goal={x: {width: 1}}", "controller.goal.x.at is missing"),
        ("controller.goal={x: v}", "formula of parameters"),
        ("controller.goal={far: {of: x * v, at: 0}}", "weighted sum"),
        ("controller.goal={far: {of: u, at: 0}}", "'u'"),
        ("model.min_noise_sd=-1", "model.min_noise_sd must be a number of at least 0"),
        ("model.min_noise_sd={w: 1}", "'w' is not a state"),
        ("evaluate.perturb={sensors: {w: 1}}", "'w' is not a state"),
        ("learn=0", "learn.episodes"),
        ("plant=null", "no plant"),
        ("reward=log(-1 - x^2)", "not a finite number"),
    ],
)
def test_bad_settings_are_refused(prudent, task, setting, words):
    assert words in prudent.refuses("run", task, f"--set={setting}")
