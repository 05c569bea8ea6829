"""A small version of bench/verdicts.py, and control with derived states."""

import pytest
import verdicts


@pytest.mark.parametrize(
    "rig",
    [
        "delayed heater, with history",
        "spring by position, with history",
        "servo under feedback, with steps",
    ],
)
def test_a_good_log_is_trusted_and_controls_well(rig):
    for seed in range(2):
        summary, error = verdicts.judge(rig, seed)
        assert summary["verdict"] == "trust"
        assert error < 0.1


@pytest.mark.parametrize(
    ("rig", "words"),
    [
        ("delayed servo", "Set data.history to 2"),
        ("upright under feedback alone", "as under feedback"),
        ("wrong column", "hardly shows"),
    ],
)
def test_a_spoilt_log_is_not_trusted_and_the_cause_is_named(rig, words):
    for seed in range(2):
        summary, error = verdicts.judge(rig, seed)
        assert summary["verdict"] != "trust"
        assert words in str(summary["findings"])
        assert error > 0.1


def test_a_derived_rate_stands_in_for_a_speed_that_is_not_measured(prudent):
    prudent.write("log.csv", verdicts.record(verdicts.RIGS["spring by position"], 0))
    task = "{state: x, derived: {speed: {rate: x}}, action: {u: {min: -1, max: 1}}, dt: 0.1,"
    task += " reward: -(next_x - 0.5)^2 - 0.01 * next_speed^2, data: {files: log.csv}}"
    assert prudent.json("run", prudent.write("t.yaml", task), "--out", "out")["verdict"] == "trust"
    error = verdicts.control_error(verdicts.RIGS["spring by position"], 0, prudent.folder / "out")
    assert error < 0.03
