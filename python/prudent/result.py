"""What a run, an evaluation or a check produced."""

import csv
import html
import io
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._callbacks import Callbacks
from ._native import StrPath, call, decode, encode, lib, written
from .controller import Controller, cloned
from .errors import BadInput


def columns(text: str) -> dict[str, NDArray[Any]]:
    """A CSV's columns, as numbers where they all are."""
    headings, *rows = list(csv.reader(io.StringIO(text))) or [[]]
    table: dict[str, NDArray[Any]] = {}
    for index, heading in enumerate(headings):
        cells = [row[index] for row in rows]
        kind = np.int64 if heading in ("episode", "seed") else np.float64
        try:
            table[heading] = np.array([cell or "nan" for cell in cells], dtype=kind)
        except ValueError:
            table[heading] = np.array(cells)
    return table


class Result:
    """Printing it gives the summary for people to read, and a notebook shows its report."""

    summary: dict[str, Any]
    """As in summary.json."""
    verdict: str | None
    """`trust`, `doubt` or `reject`, for a check or a run with no plant."""

    def __init__(self, native: Any) -> None:
        self._native = native
        self.summary = json.loads(decode(lib.prudent_result_json(native)))
        self.verdict = self.summary.get("verdict")

    def __repr__(self) -> str:
        return decode(lib.prudent_result_text(self._native)).rstrip()

    @property
    def html(self) -> str:
        """The report, as one page that needs no network."""
        return written(lib.prudent_result_html, self._native)

    def _repr_html_(self) -> str | None:
        """A frame keeps the report's scripts and style apart from the notebook's."""
        try:
            page = html.escape(self.html)
        except BadInput:  # a log has no report
            return None
        style = "width: 100%; height: 48em; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    @property
    def csv(self) -> str:
        """The episodes on the plant, or the log that was collected."""
        text = lib.prudent_result_csv(self._native)
        return decode(text) if text else ""

    @cached_property
    def episodes(self) -> dict[str, NDArray[Any]]:
        """The same by column, as `pandas.DataFrame` and `data=` take it."""
        return columns(self.csv)

    def save(self, folder: StrPath, *, replace: bool = False) -> None:
        """Writes the files that the command does. Earlier ones are an error unless `replace`."""
        call(lib.prudent_result_save, self._native, encode(folder), replace)


class Run(Result):
    """A result with a controller."""

    controller: Controller

    def __init__(self, native: Any, callbacks: Callbacks, threads: int | None) -> None:
        super().__init__(native)
        self.controller = cloned(lib.prudent_result_controller(native), callbacks, threads)


class Sweep(Result):
    """The runs of a grid, which are all saved in `folder`."""

    folder: Path
    failures: int
    """How many runs failed. The summary's `runs` say why."""

    def __init__(self, native: Any, folder: StrPath) -> None:
        super().__init__(native)
        self.folder, self.failures = Path(folder), lib.prudent_result_failures(native)

    @property
    def runs(self) -> dict[str, NDArray[Any]]:
        """A row for each run, by column, as `pandas.DataFrame` takes it."""
        return columns(self.csv)
