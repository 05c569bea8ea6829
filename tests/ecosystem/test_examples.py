import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    "name, low, high",
    [("swing_up", 0.99, 1), ("data_frame", 322, 325), ("offline", -300, 0), ("cluster", 4, 4)],
)
def test_an_example_ends_as_it_should(name, low, high, tmp_path):
    script = ROOT / f"examples/{name}.py"
    output = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    assert low <= float(output.split()[-1]) <= high
