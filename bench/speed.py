"""Times prudent: against its peers, kernel by kernel, and feature by feature.

python3 bench/speed.py [--jax PYTHON] [--torch PYTHON] [PART...]

A peer is skipped without its interpreter: one that has JAX, Optax and SciPy, and one that has
GPyTorch. Run it on an idle machine.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import features, fronts, growth, peers, rates, reading
from timing.session import Session, build_programs

PARTS: dict[str, Callable[[Session], None]] = {
    "actions": peers.actions,
    "gradients": peers.gradients,
    "gp": peers.sparse_gp,
    "kernels": rates.kernels,
    "threads": growth.threads,
    "growth": growth.tenfold,
    "reading": reading.long_logs,
    "features": features.everything,  # last, since a child's peak memory starts at its parent's
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS) + "; or all")
    parser.add_argument("--jax", metavar="PYTHON")
    parser.add_argument("--torch", metavar="PYTHON")
    parser.add_argument("--sizes", nargs="+", choices=features.SIZES, default=features.SIZES)
    parser.add_argument("--fronts", nargs="+", choices=fronts.FRONTS, default=fronts.FRONTS)
    parser.add_argument("--rows", type=int, default=10_000_000, help="of the longest log")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    build_programs()
    for name in given.parts or PARTS:
        print(f"\n## {name}\n")
        with tempfile.TemporaryDirectory() as folder:
            chosen = given.jax, given.torch, given.sizes, given.fronts, given.rows
            PARTS[name](Session(Path(folder), *chosen))


if __name__ == "__main__":
    main()
