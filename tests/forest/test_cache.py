"""Compiled code is cached on disk, and must not outlive the source that it was made from."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import gpuboruta

PRINT_A_SHADOW = """
import numpy as np
from gpuboruta.dataset.dependence import independent
from gpuboruta.forest.shadows import lay_out
values, out = np.arange(20, dtype=np.uint8)[None], np.empty((1, 20), np.uint8)
lay_out(values, out, np.array([0]), np.array([True]), 0, independent(20, np))
print(out)
"""


def test_an_upgrade_that_changes_only_a_callee_takes_effect(tmp_path):
    package = tmp_path / "gpuboruta"
    shutil.copytree(Path(gpuboruta.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def shadow():
        return subprocess.check_output([sys.executable, "-c", PRINT_A_SHADOW], cwd=tmp_path, env=environment)

    before, callee = shadow(), package / "forest" / "cpu" / "keyed.py"
    assert any((tmp_path / "cache").rglob("*.nbi"))
    callee.write_text(callee.read_text().replace("0x7FEB352D", "0x7FEB352D + 2"))
    assert shadow() != before
