"""The C library, declared from its own header, and the plumbing of calls to it."""

import itertools
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from types import TracebackType
from typing import Any

import cffi
import numpy as np
from numpy.typing import NDArray

from .errors import BadInput, Cancelled, Error

Floats = NDArray[np.float64]
StrPath = str | os.PathLike[str]
Progress = Callable[[str, float], bool | None]

_FOLDER = Path(__file__).parent


def _declarations() -> str:
    """cffi has no preprocessor."""
    header = (_FOLDER / "prudent.h").read_text(encoding="utf-8")
    header = re.sub(r"#ifdef __cplusplus.*?#endif", "", header, flags=re.DOTALL)
    return re.sub(r"^#.*|PRUDENT_API", "", header, flags=re.MULTILINE)


ffi: Any = cffi.FFI()
ffi.cdef(_declarations())
lib: Any = ffi.dlopen(str(_FOLDER / "libprudent.so"))

_EXCEPTIONS: dict[int, type[Exception]] = {
    lib.PRUDENT_BAD_INPUT: BadInput,
    lib.PRUDENT_NO_MEMORY: MemoryError,
    lib.PRUDENT_CANCELLED: Cancelled,
}


def encode(text: StrPath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise BadInput(f"{text!r} holds a NUL character")
    return encoded


def decode(text: Any) -> str:
    return str(ffi.string(text), "utf-8", "replace")


def names(name_at: Callable[[int], Any]) -> tuple[str, ...]:
    """The texts that a function gives for 0, 1 and so on, up to NULL."""
    return tuple(map(decode, itertools.takewhile(bool, map(name_at, itertools.count()))))


def strings(texts: Iterable[StrPath]) -> list[Any]:
    """A NULL-terminated list, which keeps its texts alive."""
    return [*(ffi.new("char[]", encode(text)) for text in texts), ffi.NULL]


def written(function: Any, *arguments: Any) -> str:
    """Calls a function that returns text through a `char **`."""
    text = ffi.new("char **")
    call(function, *arguments, text)
    return decode(ffi.gc(text[0], lib.prudent_text_free))


def doubles(values: Floats) -> Any:
    return ffi.from_buffer("double[]", values)


class Guard:
    """Carries an exception from a callback, across the C that called it, back to Python."""

    def __init__(self) -> None:
        self.failure: BaseException | None = None

    def callback(self, kind: str, function: Callable[..., Any]) -> Any:
        """After a failure it gives false, which stops the work."""

        def guarded(_: Any, *arguments: Any) -> Any:
            return function(*arguments) if self.failure is None else failed

        failed = False if ffi.typeof(f"{kind} *").result.kind != "void" else None
        return ffi.callback(f"{kind} *", guarded, onerror=self._keep)

    def _keep(self, _: type, failure: BaseException, traceback: TracebackType | None) -> None:
        if self.failure is None:
            self.failure = failure.with_traceback(traceback)

    def check(self) -> None:
        failure, self.failure = self.failure, None
        if failure is not None:
            raise failure

    def options(self, threads: int | None, progress: Progress | None) -> list[Any]:
        """The fields of prudent_options.

        There is always a callback, because Python notices Ctrl-C only while it runs.
        """

        def report(stage: Any, fraction: float) -> bool:
            return progress is None or progress(decode(stage), fraction) is not False

        return [thread_count(threads), self.callback("prudent_progress_fn", report)]


def thread_count(threads: int | None) -> int:
    if threads is not None and not 1 <= threads < 2**31:
        raise BadInput(f"threads must be at least 1, or None for every core, not {threads}")
    return threads or 0


def call(function: Any, *arguments: Any, guard: Guard | None = None) -> None:
    """Calls a function that returns a status and ends in an error. cffi releases the GIL."""
    error = ffi.new("prudent_error *")
    status = function(*arguments, error)
    if guard:
        guard.check()
    if status != lib.PRUDENT_OK:
        raise _EXCEPTIONS.get(status, Error)(decode(error.message))


def create(kind: str, function: Any, *arguments: Any, guard: Guard | None = None) -> Any:
    """Calls a function that makes a `kind`, which is freed with the last reference to it."""
    made = ffi.new(f"{kind} **")
    try:
        call(function, *arguments, made, guard=guard)
    finally:
        owned = ffi.gc(made[0], getattr(lib, f"{kind}_free"))
    return owned


def work(
    function: Any, *arguments: Any, guard: Guard, threads: int | None, progress: Progress | None
) -> Any:
    """Calls a function that takes options and makes a result."""
    fields = guard.options(threads, progress)
    options = ffi.new("prudent_options *", fields)
    return create("prudent_result", function, *arguments, options, guard=guard)
