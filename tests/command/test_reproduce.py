import csv
import itertools
import re
import statistics

import numpy as np
import pytest
from conftest import TINY_REPRODUCTIONS


def reproduce(prudent, name):
    summary = prudent.json("reproduce", name, *TINY_REPRODUCTIONS[name], "--out=out")
    return summary, list(csv.DictReader((prudent.folder / "out/sweep.csv").open()))


def numbers(rows, key, **settings):
    return [float(row[key]) for row in rows if settings.items() <= row.items()]


def test_the_planning_paper_has_each_beta_and_claims_that_follow_from_the_runs(prudent):
    summary, rows = reproduce(prudent, "uncertainty-planning")
    assert len(rows) == 2 * 2 * 11
    assert {row["beta"] for row in rows} == {"0", "0.01", "0.2", "1", "10", "auto"}
    claims = [claim for claim in summary["claims"] if claim["claim"] == "It lowers the return."]
    cases = [(p, m) for p in ("cartpole", "pendulum") for m in ("printed", "footnote")]
    for claim, (plant, method) in zip(claims, cases, strict=True):
        before = numbers(rows, "evaluation.return", plant=plant, method="pets")
        after = numbers(rows, "evaluation.return", plant=plant, method=method, beta="10")
        assert claim["holds"] == all(a < b for a, b in zip(after, before, strict=True))
        assert claim["evidence"].startswith(f"{statistics.mean(before):.4g} at β = 0")
    page = (prudent.folder / "out/report.html").read_text()
    assert all(f"<h2>Figure {number}:" in page for number in range(1, 5))


def decide(rows, change):
    g, mass, length = np.array([10, 1, 1]) * (1 + change)
    theta, omega, torque = rows.T[:3]
    for _ in range(2):
        push = 1.5 * g / length * np.sin(theta) + 3 * torque / (mass * length**2)
        omega = np.clip(omega + 0.05 * push, -8, 8)
        theta = theta + 0.05 * omega
    return np.array([theta, omega])


def test_the_policy_paper_has_its_whole_table_and_the_plants_own_slope(prudent):
    summary, rows = reproduce(prudent, "robust-policy")
    assert len(rows) == 2 * 6 * 5
    page = (prudent.folder / "out/report.html").read_text()
    cell = {"floor": "0.1", "perturb": "0.15"}
    printed, ours = (
        numbers(rows, "evaluation.return", settings=recipe, **cell)[0]
        for recipe in ("printed", "default")
    )
    cells = re.findall("<td>(.*)</td>", page)
    column = cells[cells.index("-247 ± 75") :: 7][:3]
    assert column == ["-247 ± 75", f"{printed:.0f} ± 0", f"{ours:.0f} ± 0"]

    run = prudent.folder / "out/settings=default,floor=0.1,perturb=0,seed=0"
    rows = np.load(run / "controller.npz")["data/transitions"]
    slopes = [
        np.hypot(*(decide(rows, radius * way / np.linalg.norm(way)) - decide(rows, 0))) / radius
        for way in map(np.array, itertools.product((-1, 0, 1), repeat=3))
        for radius in (0.01, 0.2)
        if way.any()
    ]
    assert summary["lemma"]["k"] == pytest.approx(np.max(slopes))


def test_an_unknown_paper_is_refused(prudent):
    assert "'robust-policy'" in prudent.refuses("reproduce", "pilco")
    assert not list(prudent.folder.iterdir())
