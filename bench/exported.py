"""Builds and calls the code that `prudent export` writes, on this machine and for a Cortex-M4."""

import ctypes
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness import ROOT

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]
STRICT += ["-Wdouble-promotion"]
ARM = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
STATUSES = ["ok", "infeasible", "outside_data", "bad_state"]


def output(*words: object) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, timeout=60)
    if done.returncode:
        raise RuntimeError(f"{words[0]} gave {done.returncode}: {done.stdout}{done.stderr}")
    return done.stdout


def selftest(folder: Path) -> str:
    output("cc", *STRICT, "-O2", *sorted(folder.glob("*.c")), "-lm", "-o", folder / "selftest")
    return output(folder / "selftest")


def selftest_on_cortex_m4(folder: Path) -> str:
    sources = [*sorted(folder.glob("*.c")), ROOT / "examples/cortex_m4/start.c"]
    linking = ["--specs=rdimon.specs", "-Wl,--section-start=.vectors=0", "-lm"]
    output(*ARM, *STRICT, "-O2", *sources, *linking, "-o", folder / "selftest.elf")
    board = ["-M", "mps2-an386", "-display", "none", "-semihosting"]
    return output("qemu-system-arm", *board, "-kernel", folder / "selftest.elf")


def bytes_on_cortex_m4(folder: Path) -> int:
    """Code and data, with all that the controller needs of libm and of the compiler's library."""
    image = folder / "image.elf"
    linking = ["--specs=nano.specs", "-nostartfiles", "-Wl,--entry=controller_act", "-lm"]
    output(*ARM, "-O2", folder / "controller.c", *linking, "-o", image)
    return int(output("arm-none-eabi-size", image).splitlines()[1].split()[3])


class Exported:
    """An export with the default prefix, loaded into this process."""

    def __init__(self, folder: Path) -> None:
        header, library = (folder / "controller.h").read_text(), folder / "controller.so"
        output(
            "cc", *STRICT, "-O2", "-shared", "-fPIC", folder / "controller.c", "-lm", "-o", library
        )
        self.real = ctypes.c_float if "typedef float" in header else ctypes.c_double
        self.actions = len(re.findall(r"^    CONTROLLER_ACTION_", header, re.MULTILINE))
        self.library = ctypes.CDLL(str(library))
        self.memory = (ctypes.c_double * 10000)()
        self.library.controller_init(self.memory)

    def act(self, state: Sequence[float] | None) -> tuple[list[float], str]:
        action = (self.real * self.actions)()
        given = (self.real * len(state))(*state) if state else None
        status = self.library.controller_act(self.memory, given, action)
        return list(action), STATUSES[status]

    def applied(self, action: Sequence[float]) -> None:
        self.library.controller_applied(self.memory, (self.real * self.actions)(*action))

    def reset(self) -> None:
        self.library.controller_reset(self.memory)

    def set(self, parameter: int, value: float) -> bool:
        return bool(self.library.controller_set(self.memory, parameter, self.real(value)) == 0)
