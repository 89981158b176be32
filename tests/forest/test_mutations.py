"""The comparison of the twins fails when a kernel is damaged."""

import re
from importlib import resources

import pytest

from gpuboruta.forest.cuda.forest import CudaForest
from tests.forest.cases import CASES
from tests.forest.host_kernels import KernelFault
from tests.forest.host_runtime import HostRuntime
from tests.forest.twins import NARROW, assert_twins, needs_compiler

pytestmark = [pytest.mark.slow, needs_compiler]

BARRIER = re.compile(r"(?:__syncthreads|__syncwarp|\w+::sync)\([^)]*\)")


class MutantRuntime(HostRuntime):
    def __init__(self, original, mutated):
        super().__init__()
        self.original, self.mutated = original, mutated

    def source(self, files, defines):
        return super().source(files, defines).replace(self.original, self.mutated)


def compare_twins(original, mutated, cases):
    runtime = MutantRuntime(original, mutated)
    for case in cases:
        assert_twins(lambda *arguments: CudaForest(*arguments, runtime, NARROW), **case)


def barrier_deletions():
    for file in sorted(resources.files("gpuboruta.forest.cuda").iterdir(), key=lambda file: file.name):
        text = file.read_text(encoding="utf-8") if file.name.endswith((".cu", ".cuh")) else ""
        body = text.find("\n", text.rfind("#include"))  # what follows is in a program's source as it stands
        for barrier in BARRIER.finditer(text):
            mutated = f"{text[body : barrier.start()]}(void)0{text[barrier.end() :]}"
            line = text.count("\n", 0, barrier.start()) + 1
            yield pytest.param(text[body:], mutated, id=f"{file.name}:{line}")


@pytest.mark.parametrize(("original", "mutated"), list(barrier_deletions()))
def test_every_barrier_is_missed(original, mutated):
    with pytest.raises(KernelFault, match=r"race|unwritten"):
        compare_twins(original, mutated, CASES.values())


def test_the_gini_screen_needs_its_margin():
    with pytest.raises(AssertionError, match="not equal"):
        compare_twins("MARGIN = 0x1p-20f", "MARGIN = 0", [CASES["class cuts that FP32 cannot tell apart"]])
