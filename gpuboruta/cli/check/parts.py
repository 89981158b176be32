"""What is checked, and the verdict on one part."""

from importlib import import_module
from importlib.util import find_spec
from itertools import product
from typing import NamedTuple

import numpy as np

from gpuboruta.cli.check.trials import ARRAY_TRIALS, CUML_TRIALS, FOREST_TRIALS, INPUTS, Mismatch, attempt
from gpuboruta.core.device import probe_gpu
from gpuboruta.engines.rapids import card_obstacle

PASSED, FAILED, NOT_AVAILABLE = "passed", "failed", "not available"
_SUM_TOLERANCE = 1e-6  # a GPU adds floats in another order; the forests add integers


class Part(NamedTuple):
    method: str
    engine: str
    input: str


def lanes() -> list[list[Part]]:
    """Three lists that can run side by side, since each compiles or loads different code."""
    return [
        [Part(method, engine, kind) for kind, engine, method in product(INPUTS, engines, trials)]
        for trials, engines in [
            (FOREST_TRIALS, ("cpu", "cuda")),
            (ARRAY_TRIALS, ("cpu", "cuda")),
            (CUML_TRIALS, ("cuml",)),
        ]
    ]


def judge(part: Part) -> tuple[str, str]:
    """The status, and the reason for any but a pass."""
    try:
        if obstacle := _obstacle(part):
            return NOT_AVAILABLE, obstacle
        figures = attempt(*part)
        if part.engine != "cuml":
            _compare(figures, attempt(part.method, "cpu", INPUTS[part.input]), part.method in FOREST_TRIALS)
    except Exception as error:
        reason = str(error) if isinstance(error, Mismatch) else f"{type(error).__name__}: {error}"
        return FAILED, " ".join(reason.split())[:500]
    return PASSED, ""


def _obstacle(part: Part) -> str | None:
    """What is simply absent. What is installed for a card that is there, and does not work, is a failure."""
    if part.engine == "cpu" and INPUTS[part.input] == part.input:
        return None
    gpu = probe_gpu()
    if not gpu.works:
        if gpu.present and find_spec("cupy"):
            raise Mismatch(gpu.note)
        return gpu.note
    for name, is_needed in {"cuML": part.engine == "cuml", "cuDF": part.input == "cuDF"}.items():
        if is_needed and find_spec(name.lower()) is None:
            return f"{name} is not installed"
        if is_needed and (obstacle := card_obstacle(import_module("cupy").cuda.Device())):
            return obstacle
    return None


def _compare(figures: np.ndarray, expected: np.ndarray, exactly: bool) -> None:
    if figures.shape != expected.shape:
        raise Mismatch(f"it gave {figures.size} figures, and the CPU {expected.size}")
    tolerance = 0 if exactly else _SUM_TOLERANCE
    differs = ~np.isclose(figures, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
    if differs.any():
        raise Mismatch(
            f"{differs.sum()} of {differs.size} figures differ from the CPU's, "
            f"such as {figures[differs][0]!s} for {expected[differs][0]!s}"
        )
