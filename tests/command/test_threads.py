"""The parts that split their work by size give the same bits at any number of threads."""

import json

import numpy as np
import pytest

WIDE = [
    "--set=model={hidden: [49, 67], activation: relu, steps: 200, members: 3}",
    "--set=controller={horizon: 5, population: 70, iterations: 2}",
    "--set=data.collect=500",
    "--set=plant.steps=10",
    "--set=evaluate.episodes=1",
]


def test_a_wide_model_trains_and_plans_alike(prudent):
    for threads in (1, 3):
        prudent("run", "pendulum", *WIDE, "--threads", threads, "--out", threads)
    assert np.load(prudent.folder / "1/controller.npz")["model/rounding"] < 0.1
    for name in ("controller.npz", "episodes.csv"):
        assert (prudent.folder / "1" / name).read_bytes() == (
            prudent.folder / "3" / name
        ).read_bytes()


def test_a_check_counts_every_row_once(prudent):
    prudent("run", "pendulum", *WIDE, "--set=data.keep=1", "--out", "out")
    log = prudent("collect", "pendulum", "--set=data={collect: 9000}").stdout
    words = ["check", "out", "--data", prudent.write("log.csv", log), "--steps=1", "--json"]
    one, five = (prudent(*words, "--threads", n, status=None).stdout for n in (1, 5))
    assert one == five

    rows = np.genfromtxt(prudent.folder / "log.csv", delimiter=",", names=True)
    changes = np.diff(rows["omega"])[np.diff(rows["episode"]) == 0]
    held = json.loads(one)["states"]["omega"]["hold_rmse"]
    assert held == pytest.approx(np.sqrt(np.mean(changes**2)), rel=1e-9)
