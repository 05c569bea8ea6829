"""How fast a long log is read, and how much memory a whole run on it takes."""

import random
from pathlib import Path

from harness import command, measure, print_header, print_row

from timing.fronts import KEEP_NOTHING
from timing.session import Session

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


def long_logs(session: Session) -> None:
    task, log = session.folder / "task.yaml", session.folder / "log.csv"
    task.write_text(TASK)
    run = ["run", task, "--out", session.folder / "out", "--force"]
    print_header("Log", "MB", "Read, MB/s", "Read, peak MB", "Whole run, s", "Whole run, peak MB")
    for name, (number, unused) in FORMATS.items():
        write_log(log, session.rows, number, unused)
        size = log.stat().st_size / 1e6
        seconds, peak = measure(command(*run, settings=KEEP_NOTHING))
        print_row([name, round(size), size / seconds, peak, *measure(command(*run))])
