"""Every kernel compiles with NVRTC, with the production options, for every card we serve."""

from pathlib import Path

import pytest

from benchmarks.registers import (
    LISTED_ARCHITECTURES,
    NVRTC_WHEEL,
    compiler_log,
    load_nvrtc,
    programs,
    table,
    usage,
)
from gpuboruta.forest.cuda.runtime import source_of
from gpuboruta.forest.cuda.shape import LaunchShape

pytestmark = pytest.mark.skipif(not load_nvrtc(), reason=f"needs the {NVRTC_WHEEL} wheel")

# NVRTC 12.9 says this of any source at all.
OLD_TARGET_NOTICE = "Architectures prior to '<compute/sm>_75' are deprecated"


def warnings_of(program, architecture):
    log = compiler_log(source_of(*program), architecture)
    return [line for line in log.splitlines() if "warning" in line.lower() and OLD_TARGET_NOTICE not in line]


@pytest.mark.parametrize("architecture", [60, 70, 75, 80, 90])
@pytest.mark.parametrize("name", programs(90))
def test_compiles_without_a_warning(name, architecture):
    for program in programs(architecture)[name]:
        assert not warnings_of(program, architecture)


def test_bounds_beyond_a_card_give_a_warning():
    (warning,) = warnings_of(LaunchShape(large_blocks=3).program(many_classes=False), 75)
    assert "ptxas" in warning


@pytest.mark.parametrize("architecture", LISTED_ARCHITECTURES)
def test_no_kernel_spills(architecture):
    assert not {kernel for kernel, (_, spilled) in usage(architecture).items() if spilled}


def test_the_docs_state_the_registers_and_spills():
    page = Path(__file__).parents[2] / "docs" / "kernels.md"
    assert table() in page.read_text(encoding="utf-8"), "paste in `python -m benchmarks registers`"
