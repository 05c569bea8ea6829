"""Do the tests notice a fault in the numerical code? Plants each in a copy, and runs the C tests.

python3 bench/planted_faults.py
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, print_header, print_row

# The file under src/, the text, and what it becomes.
FAULTS = [
    ("control/planner/rollout.c", "all->horizon * block->states);", "all->horizon);"),
    ("control/planner/search.c", "alpha * square(sampler->sd[i])", "alpha * sampler->sd[i]"),
    ("control/policy/prices.c", "price->multiplier + rate", "price->multiplier - rate"),
    ("control/lookahead.c", "later <= line->whole", "later < line->whole"),
    ("model/ensemble/network.c", "(1 - pow(1 - ADAM_MEAN_RATE, count))", "1"),
    ("model/open_loop.c", "square(members.sd)", "members.sd"),
    ("model/scores.c", "quantile(ratios, count, 0.95)", "quantile(ratios, count, 0.8)"),
    ("model/model.c", "= square(change.sd);", "= change.sd;"),
    ("data/transitions.c", "continue_angle(state[i], next[i])", "next[i]"),
    ("core/numeric.h", "ceil((angle - M_PI)", "floor((angle - M_PI)"),
]


def failing_test(build: Path) -> str | None:
    subprocess.run(["cmake", "--build", build, "--parallel", "2"], check=True, capture_output=True)
    flags = ["--stop-on-failure", "-j2", "-L", "sanitized", "-E", "^(command|faults|fuzz)_"]
    done = subprocess.run(["ctest", *flags], cwd=build, capture_output=True, text=True)
    return re.findall(r"\d+ - (\w+) \((?!Skipped)", done.stdout)[0] if done.returncode else None


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build", ".git", "runs"))
        subprocess.run(["cmake", "-B", "build"], cwd=copy, check=True, capture_output=True)
        if failing_test(copy / "build"):
            raise SystemExit("the tests fail with no fault")
        print_header("File", "Fault", "Caught by")
        for name, old, new in FAULTS:
            path = copy / "src" / name
            text = path.read_text()
            if old not in text:
                raise SystemExit(f"{name} no longer has {old}")
            path.write_text(text.replace(old, new, 1))
            print_row([name, f"`{old}` to `{new}`", failing_test(copy / "build") or "nothing"])
            path.write_text(text)


if __name__ == "__main__":
    main()
