import math
import random
import re
from collections import Counter

import numpy as np
import pytest
from conftest import Prudent
from exported import Exported, selftest
from rigs import make_arm, make_sled

SMALL_COPY = {"export__decisions": 300, "export__episodes": 4, "export__tolerance": 1e6}


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    return make_arm(Prudent(tmp_path_factory.mktemp("arm")))


@pytest.fixture(scope="module")
def sled(tmp_path_factory):
    return make_sled(Prudent(tmp_path_factory.mktemp("sled")), random.Random(0))


def rough_session(steps):
    """A wandering state with faults, jumps, takeovers, new gains and resets, all exact floats."""
    draw, state = random.Random(1), [0.0] * 4
    for _ in range(steps):
        if draw.random() < 0.2:
            state = [draw.uniform(-9, 9), draw.uniform(-3, 3), draw.uniform(-3, 3), draw.random()]
            yield "reset", None
        state = [value + draw.gauss(0, 0.1) for value in state]
        seen = [math.nan if draw.random() < 0.03 else value for value in state]
        applied = [draw.uniform(-1.2, 2.2) if draw.random() < 0.2 else math.nan for _ in "uw"]
        if draw.random() < 0.1:
            yield "set", draw.randrange(25) / 8
        yield "act", [float(np.float32(value)) for value in seen + applied]


@pytest.mark.parametrize("form", ["rbf", "linear"])
@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-11), ("float", 1e-4)])
def test_a_policy_answers_as_the_library_does(prudent, arm, form, precision, tolerance):
    chosen = ["--set", f"controller.form={form}"]
    summary = prudent.json("export", arm, *chosen, "--precision", precision, "--out", "c")["export"]
    assert summary["exact"] and summary["inputs"] == {"gain": 1}
    assert summary["frozen"] == {"target": 0.2, "offset": -0.25}
    assert re.search(r"^    \{3, \{", (prudent.folder / "c/controller.c").read_text(), re.MULTILINE)
    assert "passed" in selftest(prudent.folder / "c")

    code, lines, answers = Exported(prudent.folder / "c"), ["angle,x,y,load,u,applied_w"], []
    for verb, value in rough_session(3000):
        if verb == "act":
            code.applied(value[4:])
            answers.append(code.act(value[:4]))
            lines.append(",".join(map(repr, value)))
        elif verb == "set":
            assert code.set(0, value)
            lines.append(f"set gain={value}")
        else:
            code.reset()
            lines.append("reset")
    rows = prudent("act", arm, *chosen, stdin="\n".join(lines)).stdout.splitlines()[1:]
    expected = [row.split(",") for row in rows]
    assert [status for _, status in answers] == [row[3] for row in expected]
    actions = np.array([action for action, _ in answers])
    assert (
        np.abs(actions - [[float(cell) for cell in row[:2]] for row in expected]).max() < tolerance
    )
    assert np.all(actions >= [-1, 0.1]) and np.all(actions <= [2, 0.7])
    counts = Counter(row[3] for row in expected)
    assert min(counts["ok"], counts["outside_data"], counts["bad_state"]) > 200


def test_a_copy_is_the_same_at_any_number_of_threads_and_under_a_deadline(prudent, sled):
    prudent.json("export", sled, "--out", "one", **SMALL_COPY)
    prudent.json(
        "export", sled, "--out", "two", "--threads=2", controller__deadline=1e-9, **SMALL_COPY
    )
    one, two = ((prudent.folder / name / "controller.c").read_text() for name in ["one", "two"])
    assert one == two
    assert "passed" in selftest(prudent.folder / "one")


def test_a_poor_copy_is_refused_and_nothing_is_written(prudent, sled):
    poor = "export={decisions: 100, episodes: 6, hidden: [1, 1, 1, 1]}"
    message = prudent("export", sled, "--set", poor, "--out", "c", status=1).stderr
    assert re.search(r"its return is -[\d.]+ where the original's is -[\d.]+", message)
    assert not (prudent.folder / "c").exists()


def test_the_selftest_notices_a_changed_controller(prudent, arm):
    prudent("export", arm, "--out", "c")
    source = prudent.folder / "c/controller.c"
    source.write_text(source.read_text().replace("-squares / 2", "-squares / 2.01"))
    with pytest.raises(RuntimeError, match="selftest FAILED"):
        selftest(prudent.folder / "c")


def test_any_names_make_sound_code_and_two_exports_link_together(prudent):
    task = """
        state: [int, θ, NAN, "a\\u202Eb", S]
        action: {return: {min: 0.1, max: 0.1}, μ: {min: -1, max: 1}}
        parameters: {ω: 1, real: {value: 0, min: -1, max: 1}}
        reward: -int^2
        hazards: {"*/ @end ??/": int > 9}
        fallback_infeasible: {μ: real * ω}
        plant: {next: {int: μ, θ: int, NAN: 0, "a\\u202Eb": θ, S: 1e-3 * μ}, steps: 10}
        data: {collect: 100}
        model: {steps: 50, hidden: [4]}
        controller: {kind: policy, horizon: 2, basis: 2, rounds: 1, epochs: 2}
        """
    prudent("run", prudent.write("names.yaml", task), "--out", "names")
    prudent("export", "names", "--out", "c", "--prefix", "R", "--precision", "float")
    prudent("export", "names", "--out", "c", "--prefix", "change", "--force")
    assert all(path.read_bytes().isascii() for path in (prudent.folder / "c").iterdir())
    assert "passed" in selftest(prudent.folder / "c")
    assert "R_STATE_int,\n    R_STATE_1," in (prudent.folder / "c/R.h").read_text()


def test_bad_requests_are_refused_before_anything_is_written(prudent, arm):
    for prefix in ["", "2fast", "_x", "a-b", "../up", "a;b", "é", "x" * 24, "math", "SelfTest"]:
        assert "prefix" in prudent.refuses("export", arm, "--out", "c", "--prefix", prefix)
    assert "float or double" in prudent.refuses("export", arm, "--out", "c", "--precision", "half")
    assert "needs --out" in prudent.refuses("export", arm)
    narrow = ["--set", "parameters.gain={value: 1e6, min: 1e6, max: 1000001}", "--out", "c"]
    assert "'gain' runs from" in prudent.refuses("export", arm, *narrow, "--precision", "float")
    assert not (prudent.folder / "c").exists()

    prudent.write("c/selftest.c", "mine")
    assert "selftest.c" in prudent.refuses("export", arm, "--out", "c")
    assert [path.read_text() for path in (prudent.folder / "c").iterdir()] == ["mine"]
