"""The host shim finds each kind of planted fault, and passes the same kernel once it is mended."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests.forest.host_kernels import KernelFault, launch
from tests.forest.host_runtime import HostRuntime
from tests.forest.twins import needs_compiler

pytestmark = needs_compiler

BLOCKS, THREADS = 2, 64
SOURCE = Path(__file__).with_name("planted.cu").read_text(encoding="utf-8")
PLANTED = {kernel: fault for fault, kernel in re.findall(r"// (.+)\nextern .*?(\w+)\(const", SOURCE)}


class PlantedRuntime(HostRuntime):
    def source(self, files, defines):
        return SOURCE

    def run(
        self, kernel, faulty, workspace=None, grid=(BLOCKS,), threads=THREADS, shared=4 * THREADS, **more
    ):
        out = np.zeros(BLOCKS * THREADS, np.uint32)
        workspace = self.xp.empty(len(out), np.uint32) if workspace is None else workspace
        self.launch(
            "",
            (),
            kernel,
            grid,
            threads,
            self.struct(zeros=out, workspace=workspace, faulty=faulty, **more),
            shared,
        )
        return out


@pytest.mark.parametrize("kernel", PLANTED)
def test_a_planted_fault_is_found(kernel):
    with pytest.raises(KernelFault, match=f"{kernel}: {PLANTED[kernel]}"):
        PlantedRuntime().run(kernel, faulty=1)
    PlantedRuntime().run(kernel, faulty=0)


def test_a_race_quotes_both_lines():
    with pytest.raises(KernelFault) as fault:
        PlantedRuntime().run("across_blocks", faulty=1)
    assert str(fault.value).count("fields.zeros[FAULTY ? 0 : blockIdx.x] = 1;") == 2


def test_a_workspace_keeps_what_the_host_or_an_earlier_launch_wrote():
    runtime = PlantedRuntime()
    by_host, by_kernel = (runtime.xp.empty(BLOCKS * THREADS, np.uint32) for _ in range(2))
    by_host.fill(1)
    runtime.run("workspace_unwritten", faulty=0, workspace=by_kernel)
    for workspace in (by_host, by_kernel):
        assert (runtime.run("workspace_unwritten", faulty=1, workspace=workspace) == 1).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"threads": 2 * THREADS}, "launch bound"),
        ({"threads": 33}, "whole warps"),
        ({"grid": (0,)}, "empty"),
        ({"grid": (1, 2**16)}, "too large"),
        ({"shared": 48 * 1024}, "more shared memory"),
        ({"extra": 1.0}, "differs in size"),
    ],
)
def test_an_invalid_launch_is_refused(change, message):
    with pytest.raises(KernelFault, match=message):
        PlantedRuntime().run("across_warps", faulty=0, **change)


def launch_unchecked(_=None):
    out = np.zeros(200 * THREADS, np.uint32)
    launch(SOURCE, "across_warps", (200,), THREADS, HostRuntime().struct(zeros=out, workspace=out, faulty=0))
    return out.sum()


def test_threads_can_launch_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(launch_unchecked, range(40))) == {200 * THREADS}


def test_another_process_compiles_nothing():
    launch_unchecked()
    script = (
        "from tests.forest import host_build, test_shim;"
        "host_build.tempfile = None;"  # which any build needs
        "print(test_shim.launch_unchecked())"
    )
    root = Path(__file__).parents[2]
    assert int(subprocess.check_output([sys.executable, "-c", script], cwd=root)) == 200 * THREADS
