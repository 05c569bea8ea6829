"""Controllers that were written by the release that began each format version.

Never write these again: every later release must open them as they are. answers.json has what each
one then answered to ROWS.
"""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

FILES = sorted(Path(__file__).parent.glob("version-*/*.npz"))
ROWS = "x,v\n0.2,0\n0.2,0.1\n0.3,0.3\nnan,0\n50,0\n"


def test_each_kind_is_kept():
    assert len(FILES) >= 5


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_it_opens_and_acts_as_it_did(prudent, file):
    then = json.loads((file.parent / "answers.json").read_text())[file.stem]
    rows = list(csv.DictReader(prudent("act", file, stdin=ROWS).stdout.splitlines()))
    assert [row["status"] for row in rows] == then["status"]

    # A policy is a fixed function. A planner's search may improve, but its model may not change.
    if "policy" in file.stem:
        assert [float(row["u"]) for row in rows] == pytest.approx(then["u"], abs=1e-9)
    total = prudent.json("evaluate", file)["evaluation"]["return"]
    assert total > then["return"] - 0.1 * abs(then["return"])

    # The first rows of its data are from one episode.
    log = np.load(file)["data/transitions"][:10, :3]
    np.savetxt(prudent.folder / "log.csv", log, delimiter=",", header="x,v,u", comments="")
    words = ["check", file, "--data", "log.csv", "--steps=3", "--json"]
    states = json.loads(prudent(*words, status=None).stdout)["states"]
    assert states["v"]["rmse"] == pytest.approx(then["rmse"], rel=0.02, abs=1e-6)
    prudent("evaluate", file, "--set=reward=-next_x^2")
