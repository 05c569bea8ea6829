import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
from conftest import BUILD

LEARN = ["run", "pendulum", "--set=data={}", "--set=learn=12", "--set=model.steps=300"]
LEARN += ["--set=plant.steps=30", "--set=evaluate.episodes=1", "--set=controller.horizon=8"]
SMALL = ["run", "pendulum", "--set=model.steps=20", "--set=data.collect=100"]
SMALL += ["--set=plant.steps=5", "--set=controller.horizon=3"]


def start(prudent, *words, limits=(), stdout=subprocess.DEVNULL):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        for kind, value in limits:
            resource.setrlimit(kind, (value, value))

    return subprocess.Popen(
        [BUILD / "prudent", *words],
        cwd=prudent.folder,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=prepare,
    )


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def stop_after(process, checkpoint, transitions, how):
    while not checkpoint.exists() or len(np.load(checkpoint)["data/follows"]) < transitions:
        assert process.poll() is None
        time.sleep(0.001)
    process.send_signal(how)
    message = process.communicate()[1]
    assert process.returncode == -how
    return message


@pytest.mark.parametrize("transitions", [30, 120])
def test_learning_that_is_killed_goes_on_to_the_same_result(prudent, transitions):
    whole = prudent.json(*LEARN, "--out=whole")
    checkpoint = prudent.folder / "out/learning.npz"
    stop_after(start(prudent, *LEARN, "--out=out"), checkpoint, transitions, signal.SIGKILL)
    resumed = prudent.json(*LEARN, "--out=out")
    assert (resumed["learn"], resumed["data"]) == (whole["learn"], whole["data"])
    for name in ("controller.npz", "episodes.csv"):
        assert snapshot(checkpoint.parent)[name] == snapshot(prudent.folder / "whole")[name]
    assert not checkpoint.exists()


def test_episodes_that_were_kept_are_not_run_again_or_lost_to_other_settings(prudent):
    checkpoint = prudent.folder / "out/learning.npz"
    message = stop_after(start(prudent, *LEARN, "--out=out"), checkpoint, 90, signal.SIGINT)
    assert "the same command with --out out" in message
    kept = snapshot(checkpoint.parent)
    assert list(kept) == ["learning.npz"]
    assert "other settings" in prudent.refuses(*LEARN, "--set=model.steps=20", "--out=out")
    assert snapshot(checkpoint.parent) == kept

    stored = np.load(checkpoint)
    more = prudent.json(*LEARN, "--set=learn=1", "--resume", checkpoint, "--out=more")
    assert more["model"]["transitions"] == len(stored["data/follows"]) + 30

    # The time of the earlier fits can only have come from the file.
    earlier_seconds = stored["learning/seconds"][0]
    process = start(prudent, *LEARN, "--out=out")
    stop_after(process, checkpoint, len(stored["data/follows"]) + 30, signal.SIGTERM)
    assert np.load(checkpoint)["learning/seconds"][0] > earlier_seconds
    prudent(*LEARN, "--set=learn=1", "--out=out", "--force")


def test_ctrl_c_leaves_no_empty_folder(prudent):
    process = start(prudent, "run", "pendulum", "--set=model.steps=100000000")
    while not list(prudent.folder.glob("runs/*")):
        time.sleep(0.001)
    process.send_signal(signal.SIGINT)
    assert "cancelled" in process.communicate()[1]
    assert not os.listdir(prudent.folder)


@pytest.mark.parametrize("room", [0, 1000, 100_000])
def test_a_full_disk_leaves_earlier_results_whole(prudent, room):
    prudent(*SMALL, "--out=out")
    before = snapshot(prudent.folder / "out")
    limits = [(resource.RLIMIT_FSIZE, room)]
    process = start(prudent, *SMALL, "--seed=1", "--out=out", "--force", limits=limits)
    assert "cannot write it" in process.communicate()[1] and process.returncode == 1
    assert snapshot(prudent.folder / "out") == before


def test_a_kill_while_writing_leaves_each_file_whole(prudent):
    out = prudent.folder / "out"
    prudent(*SMALL, "--seed=1", "--out=new")
    prudent(*SMALL, "--out=out")
    old, new = snapshot(out), snapshot(prudent.folder / "new")
    for drafts in range(1, 6):
        process = start(prudent, *SMALL, "--seed=1", "--out=out", "--force")
        mine = f"*.{process.pid}-*.part"
        while len(list(out.glob(mine))) < drafts and process.poll() is None:
            pass
        process.kill()
        process.communicate()
        now = snapshot(out)
        for name in ("controller.npz", "episodes.csv", "task.yaml"):
            assert now[name] in (old[name], new[name])
        assert now["report.html"].endswith(b"</html>\n") and now["summary.json"].endswith(b"}\n")


def test_a_closed_pipe_is_an_error_and_the_results_are_saved(prudent):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(prudent, *SMALL, "--out=out", stdout=writer)
    os.close(writer)
    assert "standard output" in process.communicate()[1] and process.returncode == 1
    prudent("evaluate", "out")


@pytest.mark.parametrize(
    "settings, key",
    [
        (["controller.population=100000", "controller.horizon=2000"], "controller.population"),
        (["model.members=64", "model.hidden=[2048, 2048, 2048]"], "model.hidden"),
        (["data.collect=10000000"], "data.collect"),
        (["evaluate.episodes=100000", "plant.steps=10000000"], "evaluate.episodes"),
        (["controller={kind: policy, particles: 4096, horizon: 2000}"], "controller.particles"),
    ],
)
def test_what_memory_cannot_hold_is_refused_before_any_fit(prudent, settings, key):
    flags = [f"--set={setting}" for setting in ("model.steps=1000000000", *settings)]
    process = start(prudent, "run", "pendulum", *flags, limits=[(resource.RLIMIT_AS, 150 << 20)])
    message = process.communicate(timeout=200)[1]
    assert process.returncode == 2 and key in message and "MiB of memory" in message
    assert not os.listdir(prudent.folder)


def test_many_threads_under_a_memory_cap_become_fewer(prudent):
    words = [*SMALL, "--threads=200", "--out=out"]
    process = start(prudent, *words, limits=[(resource.RLIMIT_AS, 400 << 20)])
    assert process.wait() == 0, process.communicate()[1]
