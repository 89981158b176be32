"""Compiled code is cached on disk, and must not outlive the source that it was made from."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gpuboruta

PRINT_A_SHADOW = """
import numpy as np
from gpuboruta.dataset.dependence import independent, ordered_in_time
from gpuboruta.forest.shadows import lay_out
values, out = np.arange(20, dtype=np.uint8)[None], np.empty((1, 20), np.uint8)
for dependence in independent, ordered_in_time:
    lay_out(values, out, np.array([0]), np.array([True]), 0, dependence(20, np))
    print(out)
"""


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("forest/cpu/keyed.py", "0x7FEB352D", "0x7FEB352D + 2"),
        ("dataset/dependence.py", "TIME_BLOCKS = ", "TIME_BLOCKS = -8 + "),
    ],
    ids=["a callee", "a constant"],
)
def test_an_upgrade_of_another_file_takes_effect(tmp_path, file, old, new):
    package = tmp_path / "gpuboruta"
    shutil.copytree(Path(gpuboruta.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def shadow():
        return subprocess.check_output([sys.executable, "-c", PRINT_A_SHADOW], cwd=tmp_path, env=environment)

    before, changed = shadow(), package / file
    assert any((tmp_path / "cache").rglob("*.nbi"))
    changed.write_text(changed.read_text().replace(old, new))
    assert shadow() != before
