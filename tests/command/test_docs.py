import os
import re
import subprocess

from conftest import BUILD, ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_guide_works_as_written(prudent):
    guide = ROOT / "docs/guide.md"
    (prudent.folder / "examples").symlink_to(ROOT / "examples")
    prudent.write("oven/task.yaml", blocks(guide, "yaml")[0])
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    outputs = []
    for line in "".join(blocks(guide, "sh")).splitlines():
        done = subprocess.run(line, shell=True, cwd=prudent.folder, env=env, capture_output=True)
        assert done.returncode == (3 if "exits with 3" in line else 0), done.stderr
        outputs.append(done.stdout.decode())
    *_, rejected, fitted, checked, answers = outputs
    assert "Set data.history to 8 or more" in rejected
    assert "Verdict     trust" in fitted and "Verdict     trust" in checked
    powers = [float(row.split(",")[0]) for row in answers.splitlines()[1:]]
    assert powers[0] > 2000 and powers[-1] < 400


def test_every_link_leads_to_a_page_and_a_heading():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = (page.parent / path if path else page).read_text(errors="replace")
            headings = re.findall(r"^#+ (.*)", target, re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
            assert not anchor or anchor in slugs, (page.name, anchor)
