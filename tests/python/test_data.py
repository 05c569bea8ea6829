import h5py
import numpy as np
import pandas
import prudent
import pytest
from plants import QUICK, TROLLEY, episodes, move, stored_transitions, true_transitions

LOGS = list(episodes(6))
ENDING = list(episodes(40, cliff=0.5, wall=0.3, limit=25))


def frame(log):
    x, v = log["observations"].T
    return pandas.DataFrame({"X": x, "note": "fine", "v": v, "u": np.append(log["actions"], 0)})


def d4rl(logs, *, following=False):
    names = {"terminations": "terminals", "truncations": "timeouts"}
    arrays = {
        names.get(key, key): np.concatenate([log[key][: len(log["actions"])] for log in logs])
        for key in logs[0]
    }
    if following:
        arrays["next_observations"] = true_transitions(logs)[:, 3:]
    return arrays


def as_hdf5(arrays, path):
    with h5py.File(path, "w") as file:
        file.update(arrays)
    return path


def timed(log, index):
    return frame(log).set_index(index(len(log["observations"])))


def as_file(folder):
    frame(LOGS[0]).to_csv(folder / "log.csv")
    return [folder / "log.csv", *LOGS[1:]]


FORMS = {
    "frames": lambda _: [frame(log) for log in LOGS],
    "labelled": lambda _: pandas.concat(
        frame(log).assign(episode=f"run {i}") for i, log in enumerate(LOGS)
    ),
    "levels": lambda _: pandas.concat(map(frame, LOGS), keys=range(6), names=["episode", None]),
    "dated": lambda _: [
        timed(log, lambda n: pandas.date_range("2024-05-31", periods=n, freq="200ms", tz="UTC"))
        for log in LOGS
    ],
    "milliseconds": lambda _: [
        timed(log, lambda n: pandas.Index(200 * np.arange(n), name="time_ms")) for log in LOGS
    ],
    "columns": lambda _: [frame(log).to_dict("list") for log in LOGS],
    "records": lambda _: [frame(log).to_records(index=False) for log in LOGS],
    "series": lambda _: [frame(log)[["X", "v", "u"]].to_numpy() for log in LOGS],
    "transitions": lambda _: true_transitions(LOGS),
    "pairs": lambda _: [(log["observations"], log["actions"].ravel()) for log in LOGS],
    "triple": lambda _: tuple(np.hsplit(true_transitions(LOGS), [2, 3])),
    "mixed": as_file,
    "d4rl": lambda folder: as_hdf5(d4rl(LOGS, following=True), folder / "set.hdf5"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_data_gives_the_same_transitions(form, tmp_path):
    run = prudent.run(TROLLEY, data=FORMS[form](tmp_path))
    assert stored_transitions(run, tmp_path) == pytest.approx(true_transitions(LOGS), abs=1e-12)


def test_missing_values_and_keep_leave_out_their_steps(tmp_path):
    log = frame(LOGS[0]).assign(fault=False).astype({"v": "Float64"})
    log.loc[5, "v"], log.loc[10, "X"], log.loc[20, "fault"] = pandas.NA, np.inf, True
    run = prudent.run(TROLLEY | {"data": {"keep": "not fault"}}, data=log)
    kept = np.delete(true_transitions(LOGS[:1]), [4, 5, 9, 10, 20], axis=0)
    assert (stored_transitions(run, tmp_path) == kept).all()


def without(arrays, *keys):
    return {key: values for key, values in arrays.items() if key not in keys}


def as_q_learning(arrays):
    """As d4rl.qlearning_dataset: a terminal step leads to the next start, and timeouts are gone."""
    kept = ~arrays["timeouts"][:-1]
    rows = {key: values[:-1][kept] for key, values in without(arrays, "timeouts").items()}
    return rows | {"next_observations": arrays["observations"][1:][kept]}


@pytest.mark.parametrize("layout", ["flags", "old", "q_learning", "csv"])
def test_no_transition_crosses_an_end_where_last_states_are_not_logged(layout, tmp_path):
    arrays = data = d4rl(ENDING)
    assert arrays["terminals"].sum() > 5 and arrays["timeouts"].sum() > 5
    if layout == "old":
        path = as_hdf5(without(arrays, "timeouts"), tmp_path / "old.hdf5")
        with pytest.raises(prudent.BadInput, match="episode_steps"):
            prudent.run(TROLLEY, data=path)
        data = prudent.read_d4rl(path, episode_steps=25)
    elif layout == "q_learning":
        data = as_q_learning(arrays)
    elif layout == "csv":
        (x, v), u = arrays["observations"].T, arrays["actions"].ravel().astype(float)
        table = pandas.DataFrame(without(arrays, "observations", "actions")).assign(x=x, v=v, u=u)
        table.to_csv(data := tmp_path / "log.csv", index=False)
    run = prudent.run(TROLLEY, data=data)
    shortened = [{key: values[:-1] for key, values in log.items()} for log in ENDING]
    assert stored_transitions(run, tmp_path) == pytest.approx(true_transitions(shortened))
    states = np.array([[0.0, 0.2], [0.52, 0.3]])
    assert list(run.controller.assess(states, [0], states).terminated) == [False, True]


def test_a_data_set_alone_gives_the_names_the_bounds_and_the_aims(tmp_path):
    arrays = {f"episode_{i}/{key}": log[key] for i, log in enumerate(ENDING) for key in log}
    arrays = {key.replace("costs", "infos/cost"): values for key, values in arrays.items()}
    (tmp_path / "data").mkdir()
    as_hdf5(arrays, tmp_path / "data/main_data.hdf5")
    run = prudent.run(QUICK, data=tmp_path)
    assert (stored_transitions(run, tmp_path) == true_transitions(ENDING)).all()
    assert set(run.summary["model"]["learnt"]) == {"reward", "cost", "terminated"}

    state = np.array([-0.5, 0])
    for _ in range(30):
        state = move(state, run.controller.act(state))
        assert state[0] < 0.3
    assert state[0] > 0.2


def test_a_collected_log_teaches_the_reward_to_a_task_without_one(tmp_path):
    from plants import Trolley

    log = prudent.collect({"data": {"collect": 800}}, env=Trolley(target=-0.3, cliff=0.5))
    (tmp_path / "log.csv").write_text(log.csv)
    task = QUICK | {"state": ["s0", "s1"], "action": {"a0": {"min": -1, "max": 1}}}
    run = prudent.run(task, data=tmp_path / "log.csv")
    assert run.summary["model"]["transitions"] == 800
    assert set(run.summary["model"]["learnt"]) == {"reward", "terminated"}
    state = np.array([0.2, 0])
    for _ in range(30):
        state = move(state, run.controller.act(state))
    assert state[0] == pytest.approx(-0.3, abs=0.08)


def test_a_check_tells_the_same_plant_from_another():
    run = prudent.run(TROLLEY, data=LOGS)
    fresh = list(episodes(3, seed=1))
    result = prudent.check(run, fresh, steps=5)
    assert result.summary["transitions"] == 120 and result.summary["states"]["x"]["rmse"] < 1e-4
    reversed_motor = [log | {"actions": -log["actions"]} for log in fresh]
    assert prudent.check(run.controller, reversed_motor).verdict == "reject"


def test_a_check_judges_the_target_as_it_is_now():
    task = TROLLEY | {"parameters": {"aim": 0}, "reward": "-(x - aim)^2"}
    controller = prudent.run(task, data=LOGS).controller
    assert "rising" not in str(prudent.check(controller, LOGS).summary["findings"])
    controller.set(aim=100)
    assert "rising past x" in str(prudent.check(controller, LOGS).summary["findings"])


@pytest.mark.parametrize(
    "data, words",
    [
        (frame(LOGS[0]).rename(columns={"v": "vv"}), "data: there is no column 'v'.*'vv'"),
        (
            [frame(LOGS[0]), frame(LOGS[1]).assign(v="slow")],
            r"data\[1\]: the column 'v' holds text",
        ),
        (frame(LOGS[0]).assign(v=np.nan), "no numbers"),
        (frame(LOGS[0])[:0], "no rows"),
        ({"x": [1, 2], "v": [1], "u": [1, 2]}, "one length"),
        (np.zeros((50, 4)), "4 columns"),
        (np.zeros(50), "rows and columns"),
        ((np.zeros((50, 3)), np.zeros(50)), "an observation has 3 values"),
        ((np.zeros((50, 2)), np.zeros(40)), "50 observations and 40 actions"),
        (LOGS[0] | {"terminations": np.full(40, 2)}, "true or false"),
        ({"observations": np.zeros((5, 2))}, "needs 'observations' and 'actions'"),
        ("absent.hdf5", "absent.hdf5"),
        ("absent.csv", "absent.csv"),
        ([], "empty"),
        (7, "int is no"),
    ],
)
def test_bad_data_is_refused_with_the_place_and_the_cause(data, words):
    with pytest.raises(prudent.BadInput, match=words):
        prudent.run(TROLLEY, data=data)


def test_with_no_reward_anywhere_the_error_says_what_to_give():
    with pytest.raises(prudent.BadInput, match="reward is missing.*column 'reward'"):
        prudent.run(without(TROLLEY, "reward"), data=frame(LOGS[0]))
