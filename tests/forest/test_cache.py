"""Compiled code is cached on disk. It must not outlive its source, and no run depends on it."""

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


@pytest.fixture
def package(tmp_path):
    original = Path(gpuboruta.__file__).parent
    return shutil.copytree(original, tmp_path / "gpuboruta", ignore=shutil.ignore_patterns("__pycache__"))


def shadows(package, first="", **variables):
    """What a new process prints, with that copy of the package and a cache beside it."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")} | variables
    command = [sys.executable, "-c", first + PRINT_A_SHADOW]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True)


def cached(package, pattern="*.nbc"):
    return list(package.parent.rglob(pattern))


def assert_right(printed):
    assert printed == subprocess.check_output([sys.executable, "-c", PRINT_A_SHADOW], text=True)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("forest/cpu/keyed.py", "0x7FEB352D", "0x7FEB352D + 2"),
        ("dataset/dependence.py", "TIME_BLOCKS = ", "TIME_BLOCKS = -8 + "),
    ],
    ids=["a callee", "a constant"],
)
def test_an_upgrade_of_another_file_takes_effect(package, file, old, new):
    before = shadows(package)
    assert cached(package)
    (package / file).write_text((package / file).read_text().replace(old, new))
    assert shadows(package) != before


def test_a_truncated_cache_is_replaced(package):
    expected = shadows(package)
    for pattern in "*.nbc", "*.nbi":
        (file,) = cached(package, pattern)
        file.write_bytes(file.read_bytes()[:100])
        assert shadows(package) == expected
        assert "data loaded" in shadows(package, NUMBA_DEBUG_CACHE="1")


@pytest.mark.skipif(sys.platform != "linux", reason="blocks Linux's cache folders")
def test_no_folder_can_be_written(package):
    blocked = package / "forest" / "cpu" / "__pycache__"
    blocked.touch()  # a file in a folder's place stops even root
    assert_right(
        shadows(package, **dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked)))
    )
    assert not cached(package)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
def test_a_full_disk(package):
    assert_right(shadows(package, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))"))
    assert not cached(package)
