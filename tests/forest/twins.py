"""Comparing the kernels with their twin."""

import shutil
import sys
from unittest.mock import patch

import numpy as np
import pytest

from gpuboruta.forest import base
from gpuboruta.forest.cpu.forest import CpuForest
from gpuboruta.forest.cuda.shape import LaunchShape
from tests.forest.cases import make_case

# Few threads, so that small tables take every loop round more than once.
NARROW = LaunchShape(small_warps=2, most_threads=128, node_threads=64, score_threads=32)

needs_compiler = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("g++"), reason="needs Linux and g++"
)


def assert_twins(kernels, trees=range(3), banded=False, **case):
    """`banded` gives a small table the bands of a tall one."""
    data, forest_settings, sources, keys = make_case(**case)
    with patch.object(base, "BANDED_ROWS", 0 if banded else base.BANDED_ROWS):
        expected = CpuForest(data, forest_settings).moments(sources, keys, trees)
        np.testing.assert_array_equal(kernels(data, forest_settings).moments(sources, keys, trees), expected)
    return expected
