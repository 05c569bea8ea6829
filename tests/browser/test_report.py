"""Opens each kind of report in Chromium, and asks the page what it drew."""

import csv
import html
import json
import re
import shutil
import subprocess

import pytest
from conftest import ROOT, TINY_REPRODUCTIONS

SMALL = ["--set=model.steps=300", "--set=data.collect=600", "--set=evaluate.episodes=3"]
HOSTILE = "</script><img src=x onerror=\"document.title='broken'\"> & %s ${x} <!--"

# The first of these goes before the page's own scripts, and the second after them.
LISTENER = "<script>errors = []; onerror = (message) => errors.push(message)</script>"
PROBE = """<script>
const inked = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
  .data.filter((value, i) => i % 4 === 3 && value).length;
document.body.appendChild(document.createElement("output")).textContent = JSON.stringify({
  errors,
  title: document.title,
  images: document.images.length,
  fetched: performance.getEntriesByType("resource").map((entry) => entry.name),
  first: document.querySelector("main > *").innerText,
  headings: [...document.querySelectorAll("h2")].map((heading) => heading.innerText),
  overflow: document.documentElement.scrollWidth - innerWidth,
  figures: document.querySelectorAll("figure").length,
  charts: Object.values(Chart.instances).map((chart) => ({
    x: chart.options.scales.x.title.text,
    y: chart.options.scales.y.title.text,
    inked: inked(chart.canvas),
    sets: chart.data.datasets.map(({ label, data, yAxisID }) =>
      [yAxisID === "height" ? "shading" : label, data.map(({ x, y }) => [x, y])]),
  })),
});
</script>"""


def look(folder, width=1200):
    browser = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    page = (folder / "report.html").read_text()
    probed = folder / "probed.html"
    probed.write_text(page.replace("<head>", "<head>" + LISTENER, 1) + PROBE)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", f"--window-size={width},900"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/profile"]
    line = [browser, *flags, "--dump-dom", probed.as_uri()]
    dom = subprocess.run(line, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.findall("<output>(.*)</output>", dom)[-1]))
    assert seen["errors"] == seen["fetched"] == []
    assert (seen["title"], seen["images"]) == ("prudent report", 0)
    assert seen["first"].startswith("Verdict") and seen["overflow"] <= 0
    assert len(seen["charts"]) == seen["figures"] > 0
    for chart in seen["charts"]:
        assert chart["inked"] > 1000
        assert any(y is not None for _, points in chart["sets"] for _, y in points)
    return seen


def points(seen, x, y, label):
    chart = next(c for c in seen["charts"] if c["x"].startswith(x) and c["y"] == y)
    return [p for name, data in chart["sets"] if name == label for p in data if None not in p]


def test_a_run_shows_its_episodes_as_they_were_logged(prudent):
    settings = ["--set=evaluate.episodes=1", "--set=learn.episodes=2", "--set=plant.steps=80"]
    settings += ["--set=start.theta=-0.5", "--set=start.omega=-2"]
    summary = prudent.json("run", "pendulum", *SMALL, *settings, "--out=out")
    seen = look(prudent.folder / "out")
    assert seen["headings"] == [
        "Learning curves",
        "Predicted against what happened",
        "Episodes",
        "Data coverage",
        "Risk against return",
        "Summary",
    ]
    rows = list(csv.DictReader((prudent.folder / "out/episodes.csv").open()))
    drawn = [y for _, y in points(seen, "time", "omega", "")]
    assert drawn[:-1] == pytest.approx([float(row["omega"]) for row in rows])
    edges = [x for x, _ in points(seen, "time", "theta", "shading")]
    shaded = sum(edges[1::2]) - sum(edges[::2])
    assert shaded / 0.05 == pytest.approx(summary["evaluation"]["hazards"]["unseen"]) != 0
    curve = [y for _, y in points(seen, "episode", "return", "")]
    assert curve == pytest.approx(summary["learn"]["returns"])


def test_a_check_shows_its_verdict_and_the_logged_values(prudent):
    log = ROOT / "examples/heater.csv"
    prudent("run", ROOT / "examples/heater.yaml", "--out=run")
    assert "Error against steps ahead" in look(prudent.folder / "run", width=500)["headings"]
    summary = prudent.json("check", "run", "--data", log, "--out=out")
    seen = look(prudent.folder / "out")
    assert seen["first"].startswith(f"Verdict: {summary['verdict']}")
    errors = [y for _, y in points(seen, "decisions ahead", "kelvin", "model")]
    assert errors == pytest.approx(summary["states"]["kelvin"]["by_step"]["rmse"])
    logged = {round(float(row[1]), 5) for row in list(csv.reader(log.open()))[2:]}
    actual = [y for _, y in points(seen, "decisions, with", "kelvin", "what happened")]
    assert actual and all(round(y, 5) in logged for y in actual)

    band = [y for _, y in points(seen, "decisions, with", "kelvin", "95% band")]
    low, high = band[: len(actual)], band[len(actual) :]
    inside = [a <= y <= b for a, y, b in zip(low, actual, high, strict=True)]
    assert sum(inside) > 0.8 * len(inside)


def test_hostile_names_stay_text(prudent):
    hazard = f"--set=hazards={json.dumps({HOSTILE: 'omega > 0'})}"
    prudent("run", "pendulum", *SMALL, "--set=plant.steps=20", hazard, "--out=run")
    seen = look(prudent.folder / "run")
    assert HOSTILE in seen["first"]
    assert seen["charts"][-1]["sets"][-1][0].startswith(HOSTILE[:50])

    grid = ["--grid", f"reward=omega,{json.dumps(HOSTILE)}", "--grid=learn.episodes=1,2"]
    words = ["sweep", "pendulum", *SMALL, "--set=plant.steps=20", hazard, *grid, "--seeds=2"]
    prudent(*words, "--out=sweep", status=1)
    seen = look(prudent.folder / "sweep")
    assert "4 of 8 runs finished" in seen["first"] and "</script><img" in seen["first"]
    assert seen["headings"] == ["Results", "Learning curves", "Risk against return"]


@pytest.mark.parametrize("name, figures", [("uncertainty-planning", 19), ("robust-policy", 6)])
def test_the_papers_figures_are_drawn(prudent, name, figures):
    prudent("reproduce", name, *TINY_REPRODUCTIONS[name], "--out=out")
    assert look(prudent.folder / "out")["figures"] == figures
