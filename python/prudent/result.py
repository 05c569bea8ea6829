"""What a run, an evaluation or a check produced."""

import csv
import html
import io
import json
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._callbacks import Callbacks
from ._native import StrPath, call, decode, encode, lib
from .controller import Controller, cloned


def columns(text: str) -> dict[str, NDArray[Any]]:
    """A CSV's columns, as numbers where they all are."""
    headings, *rows = list(csv.reader(io.StringIO(text))) or [[]]
    table: dict[str, NDArray[Any]] = {}
    for index, heading in enumerate(headings):
        cells = [row[index] for row in rows]
        try:
            table[heading] = np.array([cell or "nan" for cell in cells], dtype=np.float64)
        except ValueError:
            table[heading] = np.array(cells)
    return table


def framed(page: str) -> str:
    """A whole page inside a notebook's, with neither's style reaching the other."""
    style = "width: 100%; height: 48em; border: 0"
    return f'<iframe sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>'


class Result:
    """Printing it gives the summary for people to read."""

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
    """A result with a controller. In a notebook it shows its report."""

    controller: Controller

    def __init__(self, native: Any, callbacks: Callbacks, threads: int | None) -> None:
        super().__init__(native)
        self.controller = cloned(lib.prudent_result_controller(native), callbacks, threads)
