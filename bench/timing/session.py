"""What every part is given."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import PRUDENT

PROGRAMS = PRUDENT.parent / "bench" / "timing"


@dataclass(frozen=True)
class Session:
    folder: Path  # for scratch files
    jax: str | None
    torch: str | None
    sizes: Sequence[str]
    fronts: Sequence[str]
    rows: int


def build_programs() -> None:
    line = ["cmake", "--build", str(PRUDENT.parent), "--target", "command", "timing"]
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL)


def cores() -> int:
    return len(os.sched_getaffinity(0))


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Programs started inside see only that many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
