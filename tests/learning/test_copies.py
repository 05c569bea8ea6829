import math
import random

import pytest
from conftest import Prudent
from exported import Exported, output, selftest
from rigs import Sled, make_sled


@pytest.fixture(scope="module")
def sled(tmp_path_factory):
    return make_sled(Prudent(tmp_path_factory.mktemp("sled")), random.Random(0))


def test_a_planner_is_copied_with_its_history_delay_and_target(prudent, sled):
    summary = prudent.json("export", sled, "--precision", "float", "--out", "c")["export"]
    assert not summary["exact"] and summary["tried_on"] == "model"
    assert summary["copy"]["return"] == pytest.approx(summary["original"]["return"], rel=0.1)
    assert "passed" in selftest(prudent.folder / "c")

    code, rig, last = Exported(prudent.folder / "c"), Sled(), 0
    for target in [0.8, -0.6, 0.1]:
        assert code.set(0, target)
        assert not (code.set(0, 1.5) or code.set(0, math.nan) or code.set(1, 0) or code.set(-1, 0))
        for step in range(60):
            (force,), status = code.act(None if step == 30 else [rig.x])
            assert (force, status) == (last, "bad_state") if step == 30 else status == "ok"
            assert abs(force - last) <= 0.6 + 1e-7
            rig.push(last := force)
        assert rig.x == pytest.approx(target, abs=0.05)
    assert code.act([50])[1] == "outside_data"

    undefined = output("nm", "--undefined-only", prudent.folder / "c/controller.so").split()
    used = {name.split("@")[0] for name in undefined if not name.startswith("_")} - {"U", "w"}
    assert used <= {"sinf", "cosf", "sincosf", "ceilf", "memset", "memcpy", "memmove"}


def test_a_copy_stops_short_of_a_hazard_with_its_target_inside(prudent, sled):
    wall = {"hazards__wall": "{when: x > 0.6, budget: 0}", "start__x": "{min: -1, max: 0}"}
    summary = prudent.json("export", sled, "--out", "c", **wall)["export"]
    assert summary["copy"]["hazards"] == summary["original"]["hazards"] == {"wall": 0}
    code, rig, path = Exported(prudent.folder / "c"), Sled(), []
    assert code.set(0, 1)
    for _ in range(100):
        rig.push(code.act([rig.x])[0][0])
        path.append(rig.x)
    assert max(path) < 0.6 and path[-1] > 0.45
