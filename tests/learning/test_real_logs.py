"""A small version of bench/real_logs.py."""

import json
import statistics

import pytest
import real_logs
from conftest import shared


@pytest.mark.parametrize("name", real_logs.RIGS)
def test_each_real_log_loads_and_is_modelled_no_worse_than_by_least_squares(name):
    shared("logs")
    states = real_logs.score(name, 0)["states"].values()
    ratios = [state["rmse"] / state["linear_rmse"] for state in states if state["linear_rmse"]]
    assert statistics.geometric_mean(ratios) < 1.1


def test_a_fit_at_the_logged_rate_has_the_right_sign_or_is_rejected(prudent):
    words = ["run", shared("tasks/pendulum-rig.yaml"), "--set", "dt=0.005", "--json"]
    summary = json.loads(prudent(*words, status=None).stdout)
    assert summary["verdict"] == "reject" or summary["actions"]["torque"]["effect"]["velocity"] > 0
