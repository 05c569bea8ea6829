import copy
import gc
import html
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import prudent
import pytest
from conftest import BUILD, ROOT
from plants import TROLLEY, episodes, move

LOGS = list(episodes(10))


@pytest.fixture(scope="module")
def run():
    return prudent.run(TROLLEY, data=LOGS)


def drive(controller, steps=30):
    controller.reset()
    state, actions = np.array([-0.5, 0]), []
    for _ in range(steps):
        actions.append(controller.act(state))
        state = move(state, actions[-1])
    return state, np.array(actions)


def test_another_kind_of_controller_gets_its_own_horizon(tmp_path):
    policy = {"kind": "policy", "horizon": 4, "particles": 64, "rounds": 1, "epochs": 2}
    prudent.run(TROLLEY | {"controller": policy}, data=LOGS, out=tmp_path / "out")

    def steps_planned(**settings):
        settings = {"controller.kind": "planner"} | settings
        controller = prudent.load(tmp_path / "out", settings=settings)
        controller.act([0, 0])
        return len(controller.plan().actions)

    assert steps_planned() >= 40
    assert steps_planned(**{"controller.horizon": 7}) == 7


def test_a_run_gives_the_numbers_and_the_actions_of_the_command(tmp_path):
    task = ROOT / "examples/heater.yaml"
    words = [BUILD / "prudent", "run", task, "--seed=3", "--set=model.steps=200", "--json"]
    summary = json.loads(subprocess.check_output([*words, "--out", tmp_path / "c"]))
    run = prudent.run(task, seed=3, settings={"model.steps": 200}, out=tmp_path / "python")
    assert run.summary["states"] == summary["states"] and run.verdict == summary["verdict"]
    assert sorted(os.listdir(tmp_path / "c")) == sorted(os.listdir(tmp_path / "python"))

    words = [BUILD / "prudent", "act", tmp_path / "python"]
    answers = subprocess.check_output(words, input="kelvin\n319\n320.5\n", text=True).splitlines()
    controller = prudent.load(tmp_path / "c/controller.npz")
    for kelvin, answer in zip((319, 320.5), answers[1:], strict=True):
        watts, uncertainty, status = answer.split(",")
        assert controller.act([kelvin]) == [float(watts)]
        assert controller.decision == (status, pytest.approx(float(uncertainty), rel=1e-2))
    with pytest.raises(prudent.BadInput, match="controller.npz"):
        prudent.run(task, out=tmp_path / "python", progress=pytest.fail)


def test_it_parks_where_it_is_told(run):
    controller = run.controller.clone()
    assert drive(controller)[0][0] == pytest.approx(0.5, abs=0.03)
    controller.set(target=-0.2)
    assert drive(controller)[0][0] == pytest.approx(-0.2, abs=0.03)
    assert drive(run.controller)[0][0] == pytest.approx(0.5, abs=0.03)
    with pytest.raises(prudent.BadInput, match="the nearest is 'target'"):
        controller.set(targit=1)


def test_an_observation_may_take_any_form_but_not_any_size(run):
    import pandas

    forms = [[0.25, 0], (0.25, 0), np.float32([[0.25, 0]]), np.array([0.25, 9, 0])[::2]]
    forms += [{"v": 0, "x": 0.25}, pandas.Series({"v": 0, "t": 7, "x": 0.25})]
    assert len({run.controller.clone().act(form).item() for form in forms}) == 1
    for wrong in 0.25, [0.25], np.zeros(3), {"x": 1, "speed": 0}, "x", np.array(["a", "b"]):
        with pytest.raises(ValueError):
            run.controller.act(wrong)
    for missing in None, [np.nan, 0]:
        assert run.controller.act(missing) == [0]
        assert run.controller.decision.status == "bad_state"
        assert run.controller.plan().actions.shape == (0, 1)


def test_the_plan_and_the_predictions_follow_the_plant(run):
    controller = run.controller.clone()
    action, plan = controller.act([0, 0]), controller.plan()
    assert plan.actions.shape == (15, 1) and plan.actions[0] == action
    assert plan.states[1:] == pytest.approx(move(plan.states[:-1], plan.actions[1:]), abs=1e-3)

    random = np.random.default_rng(0)
    states, actions = random.uniform(-0.3, 0.3, (7, 9, 2)), random.uniform(-1, 1, (9, 1))
    mean, epistemic, aleatoric = controller.predict(states, actions)
    assert mean == pytest.approx(move(states, actions), abs=1e-4)
    assert epistemic.shape == aleatoric.shape == (7, 9, 2) and (aleatoric > 0).all()
    assert controller.predict(states[2, 3], actions[3]).mean == pytest.approx(mean[2, 3])
    assert controller.predict(np.empty((0, 2)), np.empty((0, 1))).mean.shape == (0, 2)
    with pytest.raises(prudent.BadInput, match="same rows"):
        controller.predict(states, actions[:5])


def test_the_two_variances_tell_noise_from_ignorance():
    random = np.random.default_rng(1)
    states, actions = random.uniform(-1, 1, (1500, 2)), random.uniform(-1, 1, (1500, 1))
    following = np.sin(2 * move(states, actions)) + random.normal(0, (0.1, 0.02), (1500, 2))
    task = TROLLEY | {"model": {"steps": 2000}}
    controller = prudent.run(task, data=(states, actions, following)).controller
    near, far = controller.predict(states, actions), controller.predict(5 + states, actions)
    assert np.sqrt(near.aleatoric_variance.mean(0)) == pytest.approx([0.1, 0.02], rel=0.3)
    assert (far.epistemic_variance.mean(0) > 20 * near.epistemic_variance.mean(0)).all()


def test_copies_act_alike_and_outlive_their_run():
    run = prudent.run(TROLLEY, data=LOGS)
    controller = run.controller
    controller.set(target=0.1)
    controller.reset(seed=7)
    expected = drive(controller, 5)[1]
    copies = [pickle.loads(pickle.dumps(controller)), copy.copy(controller)]
    copies.append(copy.deepcopy(controller))
    del run, controller
    gc.collect()
    for one in copies:
        assert (drive(one, 5)[1] == expected).all()


def test_threads_and_forked_children_act_as_their_parent(run):
    controller = run.controller.clone(threads=2)
    expected = drive(controller, 5)[1]
    with ThreadPoolExecutor(3) as pool:
        for _, actions in pool.map(drive, [controller.clone() for _ in range(3)], [5] * 3):
            assert (actions == expected).all()
        assert np.isfinite(list(pool.map(controller.act, [[0, 0]] * 30))).all()
    drive(controller, 5)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(int((drive(controller, 5)[1] != expected).any()))
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_python_goes_on_during_a_call(run, tmp_path):
    run.controller.save(tmp_path / "saved.npz")
    controller = prudent.load(tmp_path / "saved.npz", settings={"controller.iterations": 1000})
    ticks, worker = 0, threading.Thread(target=controller.act, args=([0, 0],))
    worker.start()
    while worker.is_alive():
        ticks += controller._lock.locked()
        time.sleep(0)
    assert ticks > 3


@pytest.mark.parametrize("stage", ["fitting the model", "evaluating"])
def test_ctrl_c_stops_long_work(stage):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    long = {"model.steps": 10**6} if "fit" in stage else {"evaluate.episodes": 10**5}
    timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))

    def progress(now, fraction):
        if now == stage and not timer.ident:
            timer.start()

    with pytest.raises(KeyboardInterrupt):
        settings = {"model.steps": 50, "data.collect": 300} | long
        prudent.run("pendulum", settings=settings, progress=progress)


def test_errors_keep_their_messages(tmp_path):
    (tmp_path / "task.yaml").write_text("state: [x]\naction: {u: {min: 0, max: 1}}\nrewerd: x\n")
    with pytest.raises(prudent.BadInput, match=r"task.yaml:3:1: .*nearest known key is 'reward'"):
        prudent.run(tmp_path / "task.yaml")
    with pytest.raises(ValueError, match="controller.beta must be"):
        prudent.run("pendulum", settings={"controller.beta": -1})
    with pytest.raises(prudent.Error, match="task.yaml"):
        prudent.load(tmp_path / "task.yaml")
    with pytest.raises(prudent.BadInput, match="NUL"):
        prudent.load("a\0b")
    with pytest.raises(prudent.Cancelled, match="while collecting"):
        prudent.run("pendulum", progress=lambda stage, fraction: False)
    with pytest.raises(ZeroDivisionError):
        prudent.run("pendulum", progress=lambda stage, fraction: 1 / 0)


def test_a_model_that_must_not_be_used_is_a_warning():
    noise = np.random.default_rng(0).uniform(-1, 1, (400, 3))
    noise[:, 2] = 0.5
    with pytest.warns(prudent.RejectedModel):
        assert prudent.run(TROLLEY, data=noise).verdict == "reject"


def test_a_notebook_shows_the_report_in_a_frame(run):
    before, page, after = run._repr_html_().split('"')[-3:]
    assert before.endswith("srcdoc=") and after == "></iframe>"
    assert html.unescape(page) == run.html and "<html" in run.html
    assert "Verdict" in repr(run)
    assert prudent.collect("pendulum", settings={"data.collect": 20})._repr_html_() is None


def test_the_other_commands(run, tmp_path):
    log = prudent.excite(TROLLEY, settings={"data.collect": 50}).episodes
    assert log["time"][-1] == pytest.approx(10) and np.abs(log["u"]).max() <= 1
    assert "kelvin" in prudent.starter_task([ROOT / "examples/heater.csv"])
    assert prudent.task_reference() == (ROOT / "docs/settings.md").read_text()
    assert "pendulum" in prudent.BUILTIN_TASKS

    policy = {"kind": "policy", "form": "linear", "horizon": 15, "rounds": 1, "epochs": 20}
    again = prudent.run(TROLLEY | {"controller": policy}, resume=run)
    assert again.summary["data"]["resumed"] == 400
    prudent.export(again, tmp_path, prefix="park")
    assert "park_" in (tmp_path / "park.h").read_text()


def test_functions_teach_an_exported_copy_what_formulas_do(tmp_path):
    def returns(folder, reward, wall):
        task = TROLLEY | {"export": {"decisions": 600, "episodes": 4, "tolerance": 1}}
        run = prudent.run(task, data=LOGS, reward=reward, hazards={"wall": wall})
        export = prudent.export(run, tmp_path / folder).summary["export"]
        return [
            (export[side]["return"], export[side]["hazards"]["wall"])
            for side in ("original", "copy")
        ]

    expected = returns("formulas", "-(next_x - 0.5)^2", "x > 0")
    given = returns("functions", lambda s, a, n: -((n[:, 0] - 0.5) ** 2), lambda s: s[:, 0] > 0)
    assert expected[0][1] > 100
    assert np.array(given) == pytest.approx(np.array(expected), rel=1e-6)


def test_a_rate_limit_goes_on_from_what_was_applied():
    task = TROLLEY | {"action": {"u": {"min": -1, "max": 1, "max_rate": 0.5}}}
    controller = prudent.run(task, data=LOGS).controller
    controller.applied([-0.9])
    assert -1 <= controller.act([0, 0]).item() <= -0.8 + 1e-12
