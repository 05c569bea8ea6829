"""Small versions of bench/safety.py and bench/online.py."""

import statistics

import online
import pytest
import safety

QUICK = {"model.steps": 3000}


@pytest.mark.parametrize("plant", ["ledge", "rover", "pit"])
def test_a_target_beyond_a_cliff_takes_the_plant_to_the_edge_and_not_over(plant):
    for seed in range(2):
        outcome = safety.attempt(plant, seed, 1, QUICK)
        assert outcome.hazard_steps == 0
        assert outcome.gap < 0.45


def test_without_the_guard_the_plant_goes_over():
    assert safety.attempt("ledge", 0, 1, {**QUICK, "controller.guard": "false"}).hazard_steps > 0


@pytest.mark.parametrize("search", ["icem", "mppi"])
def test_a_speed_limit_and_a_zone_are_kept_on_the_way_to_the_target(search):
    for seed in range(2):
        outcome = safety.attempt("course", seed, 1, {**QUICK, "controller.search": search})
        assert outcome.hazard_steps == 0
        assert outcome.gap < 0.05


def test_online_learning_solves_both_plants_in_a_few_episodes():
    assert [online.learnt_return("cartpole", seed, 1, QUICK) for seed in range(2)] == [200, 200]
    returns = [online.learnt_return("pendulum", seed, 4, QUICK) for seed in range(2)]
    assert statistics.mean(returns) > -250
