import prudent
import pytest
from plants import QUICK, TROLLEY, Trolley, episodes

TASK = QUICK | {"reward": "-s0^2", "data": {"collect": 200}, "evaluate": {"episodes": 1}}
GRID = {"controller.search": ["icem", "cem"], "model.hidden": [[8, 8]]}


def test_a_sweep_gives_the_numbers_of_its_runs(tmp_path):
    runs = prudent.sweep(TASK, GRID, seeds=2, seed=5, env=Trolley, out=tmp_path).runs
    assert list(runs["controller.search"]) == ["icem", "icem", "cem", "cem"]
    for search, seed, earned in zip(
        runs["controller.search"], runs["seed"], runs["evaluation.return"], strict=True
    ):
        settings = {"controller.search": search, "model.hidden": [8, 8]}
        alone = prudent.run(TASK, env=Trolley(), seed=seed, settings=settings)
        assert earned == pytest.approx(alone.summary["evaluation"]["return"], rel=1e-9)


def test_runs_on_an_environment_are_reused_only_under_its_label(tmp_path):
    first, again = Trolley(), Trolley()
    for env in first, again:
        prudent.sweep(TASK, env=env, out=tmp_path, label="trolley")
    assert first.seeds and not again.seeds
    with pytest.raises(prudent.BadInput, match="another task"):
        prudent.sweep(TASK, env=again, out=tmp_path)
    prudent.sweep(TASK, env=again, out=tmp_path, replace=True)
    assert again.seeds


def test_a_failed_run_is_a_warning_and_a_bad_grid_an_error(tmp_path):
    with pytest.warns(RuntimeWarning, match="1 runs failed.*at least 10"):
        result = prudent.sweep(TASK, {"data.collect": [3, 100]}, env=Trolley(), out=tmp_path)
    assert result.failures == 1
    with pytest.raises(prudent.BadInput, match="list of values"):
        prudent.sweep(TASK, {"controller.search": "cem"}, env=Trolley(), out=tmp_path)
    with pytest.raises(prudent.BadInput, match="robust-policy"):
        prudent.reproduce("robust", out=tmp_path / "paper")


def test_runs_on_the_same_arrays_are_reused_and_on_others_refused(tmp_path):
    logs = list(episodes(4))
    first = prudent.sweep(TROLLEY, data=logs, out=tmp_path)
    written = next(tmp_path.glob("*/controller.npz")).stat().st_mtime_ns
    assert prudent.sweep(TROLLEY, data=logs, out=tmp_path).csv == first.csv
    assert next(tmp_path.glob("*/controller.npz")).stat().st_mtime_ns == written
    with pytest.raises(prudent.BadInput, match="other logs"):
        prudent.sweep(TROLLEY, data=logs[1:], out=tmp_path)
