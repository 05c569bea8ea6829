"""The pendulum's planner as exported code: its return, size and speed.

Usage: export.py [whole|censored], for data from all round or with one side left out.
"""

import sys
import tempfile
from pathlib import Path

from exported import bytes_on_cortex_m4, output, selftest_on_cortex_m4
from harness import print_header, print_row, prudent

MOST_BYTES, MOST_MICROSECONDS, MOST_LOSS = 32000, 5, 0.1

# The states are spread over the data, so that no branch in the code can be learnt.
TIMER = r"""
#include "controller.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { STATES = 50000, PASSES = 10 };

int main(void) {
    static controller_real states[STATES][2], action;
    static controller_memory memory;
    for (int i = 0; i < STATES; i++) {
        states[i][0] = 6.28 * rand() / RAND_MAX - 3.14;
        states[i][1] = 16.0 * rand() / RAND_MAX - 8;
    }
    controller_init(&memory);
    clock_t began = clock();
    for (int i = 0; i < STATES * PASSES; i++)
        controller_act(&memory, states[i % STATES], &action);
    printf("%g\n", 1e6 * (clock() - began) / CLOCKS_PER_SEC / (STATES * PASSES));
}
"""


def microseconds(folder: Path) -> float:
    (folder / "timer.c").write_text(TIMER)
    output("cc", "-O2", folder / "timer.c", folder / "controller.c", "-lm", "-o", folder / "timer")
    return float(output(folder / "timer"))


def main(data: str) -> None:
    titles = ["Planner's return", "Copy's", "Planner's steps in `unseen`", "Copy's"]
    print_header("Precision", *titles, "Bytes on a Cortex-M4", "µs an action", "Seconds to export")
    with tempfile.TemporaryDirectory() as scratch:
        fitted = Path(scratch, "fitted")
        settings = {"evaluate.episodes": 0} | ({"data.keep": "null"} if data == "whole" else {})
        prudent("run", "pendulum", "--out", fitted, settings=settings)
        for precision in ["float", "double"]:
            folder = Path(scratch, precision)
            export = prudent("export", fitted, "--precision", precision, "--out", folder)["export"]
            selftest_on_cortex_m4(folder)
            both = [export["original"], export["copy"]]
            planner, copy = (each["return"] for each in both)
            size, time = bytes_on_cortex_m4(folder), microseconds(folder)
            unseen = [each["hazards"]["unseen"] for each in both]
            print_row([precision, planner, copy, *unseen, size, time, export["seconds"]])
            if size > MOST_BYTES or time > MOST_MICROSECONDS or copy < planner * (1 + MOST_LOSS):
                sys.exit("A target is missed: 32 KB, 5 µs, and a return within 10%.")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "whole")
