"""How the twin's functions are compiled, and cached on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit

from gpuboruta.dataset import binning, dependence
from gpuboruta.forest.cpu.extensions import cache_if_possible

_OPTIONS = dict(error_model="numpy", no_cfunc_wrapper=True)


def _digest() -> str:
    """Of the twin's source, and of the constants from elsewhere that Numba freezes into its code."""
    here = Path(__file__).parent
    source = b"".join(path.read_bytes() for path in sorted([*here.glob("*.py"), *here.parent.glob("*.py")]))
    names = vars(binning) | vars(dependence)
    constants = {name: value for name, value in names.items() if isinstance(value, int)}
    return hashlib.sha256(source + repr(constants).encode()).hexdigest()[:12]


_DIGEST = _digest()

jit: Callable[..., Any] = njit(no_cpython_wrapper=True, **_OPTIONS)
inlined: Callable[..., Any] = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


def entry(function: Callable[..., Any]) -> Any:
    """For what Python calls. Runs without the GIL.

    Numba's cache watches only the function's own file, so after an upgrade it would run old callees.
    Its files are named after the function, which therefore carries a digest of all it may call.
    """
    function.__qualname__ += f"_{_DIGEST}"
    return cache_if_possible(njit(function, nogil=True, **_OPTIONS))
