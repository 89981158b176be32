"""`pytest --stand-in` runs the `gpu` tests on stand-ins for CuPy and cuDF, and reports them as that."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

LIBRARIES = Path(__file__).with_name("libraries")


def pytest_addoption(parser):
    parser.addoption("--stand-in", action="store_true", help="run the gpu tests on the CPU, over stand-ins")


def pytest_configure(config):
    if config.getoption("stand_in"):
        config.pluginmanager.register(StandInRun())


class StandInRun:
    def __init__(self):
        paths = [str(LIBRARIES), str(LIBRARIES.parents[2])]
        os.environ["PYTHONPATH"] = os.pathsep.join(paths)  # for child processes
        sys.path[:0] = paths
        exec(LIBRARIES.joinpath("sitecustomize.py").read_text(), {})

    def pytest_collection_modifyitems(self, config, items):
        is_wanted = [
            bool(item.get_closest_marker("gpu") and not item.get_closest_marker("card")) for item in items
        ]
        config.hook.pytest_deselected(
            items=[item for item, wanted in zip(items, is_wanted, strict=True) if not wanted]
        )
        items[:] = [item for item, wanted in zip(items, is_wanted, strict=True) if wanted]

    def pytest_report_teststatus(self, report):
        if report.when == "call" and report.passed and not hasattr(report, "wasxfail"):
            return "passed on the stand-in (no GPU)", ".", "PASSED ON THE STAND-IN"
        return None

    @pytest.fixture(autouse=True)
    def _trees_by_the_twin(self, request, monkeypatch):
        """The shim is too slow for whole selections, and tests/forest holds it equal to the twin."""
        if request.node.get_closest_marker("kernels") or request.path.parent.name == "forest":
            return
        from gpuboruta.forest.cpu.forest import CpuForest
        from gpuboruta.forest.cuda.forest import CudaForest

        def twin(forest):
            return CpuForest(forest.data.to(np), forest.settings)

        def moments(forest, *work):
            return forest.xp.asarray(twin(forest).moments(*work))

        monkeypatch.setattr(CudaForest, "_moments", moments)
        monkeypatch.setattr(
            CudaForest, "_held_out_sums", lambda forest, *work: twin(forest)._held_out_sums(*work)
        )
