"""The dense kernels' rates on one core, as shares of that core's measured peak."""

import subprocess

from harness import print_header, print_row

from timing.session import PROGRAMS, Session

SETS = ["avx512vnni", "avx512", "avx2", "neon", "portable"]
LACKING = 77


def measure(kernel_set: str) -> tuple[float, list[list[str]]] | None:
    """The peak in GFLOP/s, and a row for each layer; None if this processor lacks the set."""
    program = PROGRAMS / f"time_{kernel_set}"
    if not program.exists():
        return None
    done = subprocess.run([program], stdout=subprocess.PIPE, text=True)
    if done.returncode == LACKING:
        return None
    done.check_returncode()
    first, *rest = done.stdout.splitlines()
    return float(first), [line.split() for line in rest]


def peak(kernel_set: str) -> float:
    measured = measure(kernel_set)
    return measured[0] if measured else float("nan")


def kernels(_: Session) -> None:
    shares = ["Forward", "In 16 bits", "Backward", "Update, with Adam"]
    print_header("Set", "Peak, GFLOP/s", "Units", "Particles", "Activation", *shares)
    for name in SETS:
        most, layers = measure(name) or (0, [])
        for row in layers:
            print_row([name, most, *row[:3], *(f"{float(rate) / most:.0%}" for rate in row[3:])])
