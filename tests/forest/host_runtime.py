"""Runs the CUDA launchers on the host, over NumPy arrays, with every launch checked or counted."""

import weakref
from collections import defaultdict

import numpy as np

from gpuboruta.forest.cuda.runtime import Runtime, source_of
from tests.forest.host_kernels import Allocation, Counts, launch

POISON = 0xAB
ALIGNMENT = 256  # of a device's allocations, in bytes


class HostMemory:
    """NumPy as `xp`, but it knows which arrays a kernel may touch, and which of their bytes have a value."""

    def __init__(self):
        self._arrays, self._written = weakref.WeakValueDictionary(), {}

    def __getattr__(self, name):
        return getattr(np, name)

    def empty(self, shape, dtype=float):
        array = np.empty(shape, dtype)
        _bytes_by_element(array).fill(POISON)
        self._written[id(array)] = np.zeros((array.size, array.itemsize), bool)
        weakref.finalize(array, self._written.pop, id(array))
        return array

    def expose(self, array):
        while isinstance(array.base, np.ndarray):
            array = array.base
        self._arrays[id(array)] = array

    def allocations(self):
        found = [Allocation(array, self._written.get(key)) for key, array in self._arrays.items()]
        for array, written in found:
            if written is not None:  # the host's own writes show as elements that are no longer poison
                written |= (_bytes_by_element(array) != POISON).any(axis=1, keepdims=True)
        return found


def _bytes_by_element(array):
    return array.reshape(-1, 1).view(np.uint8)


class HostRuntime(Runtime):
    def __init__(self, architecture=75, threads_per_multiprocessor=128):
        self.xp, self.architecture = HostMemory(), architecture
        self.multiprocessors, self.threads_per_multiprocessor = 2, threads_per_multiprocessor

    def free_memory(self):
        return 2**30

    def address(self, array):
        self.xp.expose(array)
        return array.ctypes.data

    def to_host(self, array):
        return array.copy()

    def upload(self, values, array):
        array[:] = values

    def source(self, files, defines):
        return (
            f"#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ {self.architecture}0\n{source_of(files, defines)}"
        )

    def launch(self, files, defines, kernel, grid, threads, fields, shared=0):
        launch(
            self.source(files, defines), kernel, grid, threads, fields, shared, True, self.xp.allocations()
        )


class AlignedMemory:
    """NumPy as `xp`, with workspaces that begin where a device's do, since that decides their sectors."""

    def __getattr__(self, name):
        return getattr(np, name)

    def empty(self, shape, dtype=float):
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        spare = np.empty(size + ALIGNMENT, np.uint8)
        return spare[-spare.ctypes.data % ALIGNMENT :][:size].view(dtype).reshape(shape)

    def expose(self, array):
        pass


class CountingRuntime(HostRuntime):
    """One multiprocessor, which counts the work of each tree kernel."""

    def __init__(self, architecture, threads_per_multiprocessor, cache_per_warp):
        super().__init__(architecture, threads_per_multiprocessor)
        self.xp, self.multiprocessors, self.cache_per_warp = AlignedMemory(), 1, cache_per_warp
        self.counts = defaultdict(Counts)

    def free_memory(self):
        return 2**33

    def launch(self, files, defines, kernel, *shape_and_fields):
        counts = None if kernel == "fill_tables" else self.counts[kernel]  # that one is not work per tree
        source = self.source(files, defines)
        launch(source, kernel, *shape_and_fields, counts=counts, cache_per_warp=self.cache_per_warp)
