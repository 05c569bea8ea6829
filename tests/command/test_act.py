import subprocess

import pytest
from conftest import BUILD, ROOT, Prudent


@pytest.fixture(scope="module")
def controller(tmp_path_factory):
    folder = tmp_path_factory.mktemp("act")
    settings = ["--set", "model.steps=1000", "--set", "action.watts.min=2"]
    Prudent(folder)("run", ROOT / "examples/heater.yaml", *settings, "--out", "out")
    return folder / "out/controller.npz"


def answers(prudent, controller, *lines):
    done = prudent("act", controller, stdin="\n".join(lines) + "\n")
    header, *rows = done.stdout.splitlines()
    assert header == "watts,uncertainty,status"
    return [row.split(",") for row in rows]


def test_each_row_is_answered_before_the_next_is_sent(controller):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([BUILD / "prudent", "act", controller], **pipes) as process:
        print("kelvin", file=process.stdin)
        process.stdout.readline()
        kelvin = 300
        for _ in range(40):
            print(kelvin, file=process.stdin)
            watts = float(process.stdout.readline().split(",")[0])
            kelvin += 5 * (watts - 0.8 * (kelvin - 293)) / 60
    assert process.returncode == 0
    assert kelvin == pytest.approx(320, abs=0.5)


def test_a_bad_state_gets_the_fallback_and_the_loop_goes_on(prudent, controller):
    bad = ["nan,1", "inf,1", "310", "310,1,1", "", ",1", "3l0,1", "310\0,1", "9" * 100000 + ",1"]
    rows = answers(prudent, controller, "kelvin,other", *bad, "310,text", "1000,1")
    assert rows[: len(bad)] == [["2", "nan", "bad_state"]] * len(bad)
    assert [row[2] for row in rows[len(bad) :]] == ["ok", "outside_data"]


def test_set_changes_the_next_plan_and_reset_keeps_it(prudent, controller):
    lines = ["kelvin", "320", "set target=305", "reset", "320", "321", "reset", "320"]
    held, cooled, _, again = answers(prudent, controller, *lines)
    assert float(cooled[0]) < float(held[0]) - 10
    assert again == cooled
    preset = prudent("act", controller, "--set", "parameters.target=305", stdin="kelvin\n320\n")
    assert preset.stdout.splitlines()[1].split(",") == cooled


def test_a_bad_set_line_changes_nothing_and_gets_a_message(prudent, controller):
    bad = ["set targt=305", "set target=nan", "set target=30S", "set target", "set"]
    done = prudent("act", controller, stdin="\n".join(["kelvin", *bad, "320"]))
    assert done.stdout == prudent("act", controller, stdin="kelvin\n320\n").stdout
    assert len(done.stderr.splitlines()) == len(bad)
    assert "standard input:2: unknown parameter 'targt'; the nearest is 'target'" in done.stderr


def test_headers_as_people_write_them(prudent, controller):
    plain = answers(prudent, controller, "kelvin", "310")
    for lines in [['\ufeff"time", "Kelvin"\r', '1, "310"\r'], ["", "kelvin;t", "310;1"]]:
        assert answers(prudent, controller, *lines) == plain
    assert "lacks the state 'kelvin'" in prudent.refuses("act", controller, stdin="310\n")
    assert "repeats" in prudent.refuses("act", controller, stdin="kelvin,kelvin\n")


def test_the_c_example_holds_its_target(controller):
    loop = subprocess.check_output([BUILD / "examples/control_loop", controller], text=True)
    assert float(loop.splitlines()[-1].split()[0]) == pytest.approx(330, abs=0.5)
