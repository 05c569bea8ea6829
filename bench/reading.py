"""How fast a long log is read, and how much memory a whole run on it takes.

python3 bench/reading.py [--rows N]
"""

import argparse
import random
import tempfile
from pathlib import Path

from harness import command, measure, print_header, print_row

TASK = """
state: [x, v]
action: {u: {min: -1, max: 1}}
dt: 0.001
reward: -x^2
data: {files: [log.csv]}
"""
FORMATS = {"short": ("{:.6f}", 0), "18 digits": ("{:.18e}", 0), "12 more columns": ("{:.6f}", 12)}


def write_log(path: Path, rows: int, number: str, unused: int) -> None:
    draw, x, v, block = random.Random(0), 0.0, 0.0, []
    for _ in range(10000):
        u = draw.uniform(-1, 1)
        block.append(",".join(number.format(value) for value in [x, v, u] + [u] * unused))
        x, v = x + 0.1 * v, 0.9 * v + 0.1 * (u - x)
    with path.open("w") as file:
        print("time,x,v,u" + "".join(f",other{i}" for i in range(unused)), file=file)
        file.writelines(f"{row / 1000:.3f},{block[row % 10000]}\n" for row in range(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows

    print_header("Log", "MB", "Read, MB/s", "Read, peak MB", "Whole run, s", "Whole run, peak MB")
    for name, (number, unused) in FORMATS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "task.yaml").write_text(TASK)
            write_log(folder / "log.csv", rows, number, unused)
            size = (folder / "log.csv").stat().st_size / 1e6
            run = command("run", folder / "task.yaml", "--out", folder / "out")

            # With nothing kept, the run ends as soon as every transition has been made.
            seconds, peak = measure([*run, "--set", "data.keep=0"])
            print_row([name, round(size), size / seconds, peak, *measure(run)])


if __name__ == "__main__":
    main()
