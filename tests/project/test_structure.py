"""The rules of docs/architecture.md that can be read off the source."""

import re

from conftest import ROOT

SOURCES = {path: path.read_text() for path in (ROOT / "src").rglob("*.[ch]")}


def test_each_folder_includes_only_those_before_it():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| (`.*?) \|", page.split("## ")[0], re.MULTILINE)
    order = re.findall(r"`(\w+)`", " ".join(rows))
    assert set(order) >= {path.name for path in (ROOT / "src").iterdir()}
    for path, text in SOURCES.items():
        own = order.index(path.relative_to(ROOT / "src").parts[0])
        for folder in re.findall(r'#include "(\w+)/', text):
            assert order.index(folder) <= own, (path, folder)


def test_the_fronts_include_nothing_of_the_library_but_its_header():
    for path in [*(ROOT / "cli").glob("*.[ch]"), *(ROOT / "examples").glob("*.c")]:
        assert not re.findall(r'#include "\w+/', path.read_text()), path


def test_every_public_name_has_a_comment():
    header = (ROOT / "include/prudent.h").read_text()
    declarations = re.findall(r"(.*)\n(?:PRUDENT_API|typedef) (.*)", header)
    assert len(declarations) > 50
    for before, declaration in declarations:
        assert before.endswith("*/"), declaration


def test_every_setting_is_read_outside_its_table():
    table = SOURCES[ROOT / "src/task/settings.c"]
    fields = re.findall(r"(?:AT\([\w.]*?|offsetof\(\w+, |\{[A-Z]+\()(\w+)[,)]", table)
    others = "".join(text for path, text in SOURCES.items() if path.name != "settings.c")
    assert len(fields) > 80
    for field in set(fields) - {"field"}:
        assert re.search(rf"(\.|->){field}\b", others), field
