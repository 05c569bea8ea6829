"""Small versions of the benchmarks: the defaults control, in any units, with no tuning."""

import csv
import statistics

import pytest
import set_points


@pytest.mark.parametrize("plant", ["oven", "stage", "fan"])
def test_set_points_are_reached_and_held_from_a_log_alone(plant):
    assert max(set_points.hold(plant, seed).error for seed in range(2)) < 0.01


TROLLEY = """
state: [x, v]
action: {u: {min: -push, max: push}}
dt: 0.2
reward: -gain * ((next_x - shift) / scale - 0.5)^2
plant: {next: {x: x + dt * v * scale, v: v + dt * (2 * u / push - v)}, steps: 40}
start: {x: {min: shift - 1.5 * scale, max: shift + 1.5 * scale}}
data: {collect: 2000, hold: 3}
model: {steps: 2000}
evaluate: {episodes: 3}
"""


POLICY = ["--set=model={kind: gp}", "--set=controller={kind: policy, starts: 2, rounds: 2}"]


def trolley_path(prudent, flags, **units):
    units = {"scale": 1, "shift": 0, "gain": 1, "push": 1, **units}
    task = TROLLEY
    for name, value in units.items():
        task = task.replace(name, str(value))
    prudent("run", prudent.write("task.yaml", task), "--out", "out", "--force", *flags)
    rows = csv.DictReader((prudent.folder / "out/episodes.csv").open())
    return [(float(row["x"]) - units["shift"]) / units["scale"] for row in rows]


@pytest.mark.parametrize(
    "units",
    [{"scale": 1e4}, {"scale": 1e-6}, {"shift": 1e6}, {"gain": 1e-8}, {"gain": 1e8}, {"push": 1e5}],
)
@pytest.mark.parametrize("flags", [[], POLICY], ids=["planner", "policy"])
def test_units_leave_the_control_about_the_same(prudent, flags, units):
    plain, changed = trolley_path(prudent, flags), trolley_path(prudent, flags, **units)
    assert statistics.mean(abs(a - b) for a, b in zip(plain, changed, strict=True)) < 0.01
    assert changed[39::40] == pytest.approx([0.5] * 3, abs=0.01)


def test_caution_keeps_the_cart_pole_out_of_the_unseen_region(prudent):
    careless = 0
    for seed in range(3):
        words = ["run", "cartpole", "--seed", seed, "--out", "out", "--force"]
        result = prudent.json(*words, evaluate__episodes=2)["evaluation"]
        assert (result["return"], result["hazards"]["unseen"]) == (200, 0)
        result = prudent.json("evaluate", "out", controller__beta=0, controller__guard="false")
        careless += result["evaluation"]["hazards"]["unseen"]
    assert careless > 0


def test_the_papers_penalty_cuts_the_time_in_the_unseen_region(prudent):
    search = "{search: cem, guard: false, horizon: 10, iterations: 5, population: 200,"
    search += " elite_ratio: 0.3, particles: 12, uncertainty: epistemic, beta: 0.2}"
    model = "{activation: relu, hidden: [48, 48], loss: one_step, epochs: 50, batch: 32,"
    model += " learning_rate: 0.001}"
    cautious = careless = 0
    for seed in range(3):
        words = ["run", "cartpole", "--seed", seed, "--out", "out", "--force"]
        result = prudent.json(*words, model=model, controller=search, evaluate__episodes=2)
        cautious += result["evaluation"]["hazards"]["unseen"]
        result = prudent.json("evaluate", "out", controller__beta=0)
        careless += result["evaluation"]["hazards"]["unseen"]
    assert cautious < careless / 2
