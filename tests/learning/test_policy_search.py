"""Small versions of the policy benchmarks."""

import statistics

from conftest import shared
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
