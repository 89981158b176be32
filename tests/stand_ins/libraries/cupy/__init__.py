"""A strict stand-in for CuPy, over NumPy. It computes on the host, and says nothing about a GPU.

It refuses what CuPy refuses: implicit conversion to NumPy, host arrays as operands, types without a
device form, and names or keywords that are not in api.txt. It knows nothing of streams or memory.
"""

from types import ModuleType

import numpy as np

from cupy import cuda
from cupy._array import asnumpy, from_numpy, ndarray
from cupy._kernels import RawModule
from cupy.cuda import get_default_memory_pool

__all__ = ["RawModule", "asnumpy", "cuda", "get_default_memory_pool", "linalg", "ndarray"]
__version__ = "stand-in"

linalg = ModuleType("cupy.linalg")
linalg.__getattr__ = lambda name: from_numpy("linalg", np.linalg, name)


def __getattr__(name):
    return from_numpy("cupy", np, name)
