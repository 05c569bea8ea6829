import re

import pytest
from conftest import ROOT

KINDS = {
    "model.inducing": "model.kind=gp",
    **{
        f"controller.{key}": "controller.kind=policy"
        for key in ("starts", "restarts", "basis", "rounds", "epochs")
    },
}


def stated_settings():
    table = (ROOT / "docs/limits.md").read_text().split("## Settings")[1].split("##")[0]
    for most, text in re.findall(r"^\| ([\d,]+) \| (.*) \|$", table, re.MULTILINE):
        for part in text.split(";"):
            for key in [] if "entries" in part else re.findall("`(.*?)`", part):
                kind = "controller.kind=policy" if "policy's" in part else KINDS.get(key, "seed=0")
                yield key, kind, int(most.replace(",", ""))


@pytest.mark.parametrize("key, kind, most", list(stated_settings()))
def test_one_more_than_a_stated_setting_is_refused(prudent, key, kind, most):
    value = f"[{most + 1}]" if key.endswith("hidden") else most + 1
    message = prudent.refuses("run", "pendulum", "--set", kind, "--set", f"{key}={value}")
    assert key in message and most == float(re.search(r"at most ([\d.e+]+)", message)[1])


def names(count, value=None):
    items = (f"n{i}" if value is None else f"n{i}: {value}" for i in range(count))
    return ("[%s]" if value is None else "{%s}") % ", ".join(items)


ALIASES = "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}0]\n" for i in range(1, 12))
TOO_MUCH = {
    "1 MiB": "#" * (1 << 20),
    "16 deep": "model: " + "[" * 100_000,
    "50000 values": "a0: &a0 0\n" + ALIASES,
    "1000 keys": f"parameters: {names(1001, 0)}",
    "limit of 256": f"inputs: {names(257)}",
    "limit of 64": f"hazards: {names(65, 'x > 0')}",
    "up to 100 letters": f"parameters: {{{'p' * 101}: 1}}",
    "16384 characters": "reward: " + "x+" * 8200 + "x",
    "100 deep": "reward: " + "(" * 5000 + "x" + ")" * 5000,
    "4096 operations": "reward: " + "+".join(f"x^{i}" for i in range(1500)),
    "1024": f"inputs: []\ndata: {{history: 100}}\nstate: {names(20)}",
    "100 decisions": "dt: 1\ndelay: 101\nplant: {next: {x: u}}\nreward: x",
}


@pytest.mark.parametrize("limit", TOO_MUCH)
def test_a_task_past_a_limit_is_refused(prudent, limit):
    state = "" if "state:" in TOO_MUCH[limit] else "state: [x]\n"
    task = prudent.write("task.yaml", state + "action: {u: {min: 0, max: 1}}\n" + TOO_MUCH[limit])
    message = prudent.refuses("run", task)
    assert "task.yaml" in message and limit in message


@pytest.mark.parametrize(
    "limit, log",
    [("1048576 bytes", "1" * (1 << 21)), ("16384 fields", "x,u\n1,2\n" + "1," * 17000)],
    ids=["line", "fields"],
)
def test_a_log_past_a_limit_is_refused(prudent, limit, log):
    prudent.write("log.csv", log)
    task = "{state: [x], action: {u: {min: 0, max: 1}}, reward: x, data: {files: log.csv}}"
    message = prudent.refuses("run", prudent.write("task.yaml", task))
    assert "log.csv" in message and limit in message
