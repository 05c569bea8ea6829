import random
import shutil

import pytest
from exported import bytes_on_cortex_m4, selftest_on_cortex_m4
from rigs import make_arm, make_sled

pytestmark = pytest.mark.skipif(
    not (shutil.which("arm-none-eabi-gcc") and shutil.which("qemu-system-arm")),
    reason="needs gcc-arm-none-eabi and qemu-system-arm, which `make test-all` installs",
)

# How good the copy is does not matter here, so it gets few lessons.
HASTY = ["--set=export.decisions=600", "--set=export.episodes=4", "--set=export.tolerance=1e6"]


def assert_passes(prudent, controller):
    """Returns the folders of its two exports."""
    for precision in ["float", "double"]:
        prudent("export", controller, "--precision", precision, "--out", precision, *HASTY)
        assert "selftest passed" in selftest_on_cortex_m4(prudent.folder / precision)
    return prudent.folder / "float", prudent.folder / "double"


def test_a_policy_passes_its_selftest_and_a_changed_one_fails(prudent):
    folder, _ = assert_passes(prudent, make_arm(prudent))
    source = folder / "controller.c"
    source.write_text(source.read_text().replace("-squares / 2", "-squares / 3"))
    with pytest.raises(RuntimeError, match="selftest FAILED"):
        selftest_on_cortex_m4(folder)


def test_a_copy_with_history_and_delay_passes(prudent):
    assert_passes(prudent, make_sled(prudent, random.Random(0)))


def test_the_pendulum_passes_and_fits_in_32_kb(prudent):
    lean = [
        "--set=evaluate.episodes=0",
        "--set=hazards=null",
        "--set=controller={guard: false, horizon: 5}",
    ]
    prudent("run", "pendulum", *lean, "--out", "pendulum")
    for folder in assert_passes(prudent, "pendulum"):
        assert bytes_on_cortex_m4(folder) <= 32000
