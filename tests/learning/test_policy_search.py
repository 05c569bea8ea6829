"""Small versions of the policy benchmarks."""

import statistics

import pytest
from conftest import shared
from harness import PLANTS
from safety import attempt
from set_points import hold
from swing_ups import SWING_UPS, learn, succeeded

QUICK = {"learn.episodes": 7, "model.inducing": 40, "controller.basis": 20}


def test_the_pendulum_swings_up_on_its_safer_side(tmp_path):
    runs = [learn(SWING_UPS["pendulum"], seed, tmp_path, QUICK) for seed in range(4)]
    assert sum(map(succeeded, runs)) >= 3
    assert statistics.median(run.summary["evaluation"]["hazards"]["left"] for run in runs) < 4.3


def test_the_cart_pole_swings_up_in_twenty_seconds(tmp_path):
    runs = [learn(SWING_UPS["cartpole"], s, tmp_path, {"model.inducing": 40}) for s in range(3)]
    assert sum(map(succeeded, runs)) >= 2


def test_a_reward_alone_swings_the_pendulum_up(tmp_path):
    settings = {**QUICK, "controller.goal": "null", "model.min_noise_sd": 0, "hazards": "{}"}
    runs = [learn(SWING_UPS["pendulum"], seed, tmp_path, settings) for seed in range(3)]
    assert statistics.median(run.summary["evaluation"]["return"] for run in runs) > -185


def test_the_papers_task_runs_as_it_stands(prudent):
    summary = prudent.json("run", shared("tasks/pendulum-robust.yaml"), learn__episodes=2)
    assert summary["model"]["transitions"] == 80
    assert summary["controller"]["hazards"]["left"]["budget"] == 1


PARTICLES = {"controller.kind": "policy", "controller.rounds": 1, "controller.horizon": 50}


def test_an_ensemble_swings_the_pendulum_up(tmp_path):
    settings = {"learn.episodes": 4, "model": "{kind: ensemble}", "hazards": "{}"}
    runs = [learn(SWING_UPS["pendulum"], seed, tmp_path, settings) for seed in range(2)]
    assert all(map(succeeded, runs))


def test_particles_hold_a_set_point_in_awkward_units():
    assert hold("oven", 0, settings={**PARTICLES, "controller.horizon": 120}).error < 0.02


@pytest.mark.parametrize("model", ["ensemble", "gp"])
def test_the_guard_stops_a_policy_at_the_ledge(model):
    settings = {**PARTICLES, "model.kind": model}
    guarded = attempt("ledge", 0, 5, settings)
    assert guarded.hazard_steps == 0
    assert guarded.gap < 0.3
    assert attempt("ledge", 0, 5, {**settings, "controller.guard": "false"}).hazard_steps > 10


def test_particles_give_the_same_policy_on_any_number_of_threads(prudent):
    search = "{kind: policy, horizon: 30, rounds: 1, epochs: 20}"
    task = PLANTS / "course.yaml"
    one, two = (
        prudent.json("run", task, "--threads", threads, controller=search, data__collect=1000)
        for threads in (1, 2)
    )
    assert one["controller"]["cost"] == two["controller"]["cost"]
    assert one["evaluation"]["return"] == two["evaluation"]["return"]
