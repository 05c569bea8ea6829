import os
import signal

import distributed
import numpy as np
import prudent
import pytest
from conftest import ROOT
from plants import QUICK, Trolley

TASK = QUICK | {"data": {"collect": 300}, "evaluate": {"episodes": 2}}
GRID = {"controller.beta": [0, 0.2, "auto"]}


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        yield client


def assert_same_numbers(spread, local):
    assert spread.failures == 0 and spread.runs.keys() == local.runs.keys()
    for key, values in local.runs.items():
        if "seconds" not in key:
            np.testing.assert_array_equal(spread.runs[key], values, key)


def test_workers_give_the_numbers_of_a_local_sweep(client, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    task = {"state": ["kelvin"], "action": {"watts": {"min": 0, "max": 60}}, **QUICK}
    task |= {
        "reward": lambda s, a, n: -abs(n[:, 0] - 320),
        "data": {"files": "examples/heater.csv"},
    }
    spread = prudent.sweep(task, GRID, 2, out=tmp_path / "spread", client=client)
    assert_same_numbers(spread, prudent.sweep(task, GRID, 2, out=tmp_path / "local"))


def test_a_sweep_survives_a_worker_that_is_killed_in_a_run(client, tmp_path):
    marker = tmp_path / "killed"

    class Fatal(Trolley):
        def step(self, action):
            if len(self.seeds) == 5 and not marker.exists():
                marker.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return super().step(action)

    workers = set(client.run(os.getpid).values())
    spread = prudent.sweep(TASK, GRID, 2, env=Fatal(), out=tmp_path / "spread", client=client)
    assert int(marker.read_text()) in workers and len(set(spread.runs["evaluation.return"])) > 2
    assert_same_numbers(spread, prudent.sweep(TASK, GRID, 2, env=Trolley(), out=tmp_path / "local"))


def test_a_cancelled_sweep_goes_on_where_it_stopped(client, tmp_path):
    given = {"env": Trolley, "out": tmp_path, "client": client, "label": "trolley"}
    with pytest.raises(prudent.Cancelled):
        prudent.sweep(TASK, GRID, 2, progress=lambda stage, fraction: False, **given)
    heard = []
    result = prudent.sweep(TASK, GRID, 2, progress=lambda *news: heard.append(news), **given)
    assert len(heard) < 6 and result.failures == 0 and len(result.runs["seed"]) == 6


def test_an_exception_on_a_worker_is_raised_here(client, tmp_path):
    with pytest.raises(ZeroDivisionError):
        task = TASK | {"reward": lambda *_: 1 / 0}
        prudent.sweep(task, env=Trolley, out=tmp_path, client=client)
