"""Whether work runs on the GPU or the CPU, and why. No GPU library is loaded until one is asked about."""

import ctypes
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Device:
    engine: str  # "cuda" or "cpu"
    note: str  # the GPU's name, or why the CPU was chosen

    @property
    def xp(self) -> ModuleType:
        return import_module("cupy") if self.engine == "cuda" else np


@dataclass(frozen=True)
class GpuProbe:
    works: bool
    present: bool
    note: str


@cache
def probe_gpu() -> GpuProbe:
    """Ask the driver for a device, then run a tiny kernel on it."""
    cuda_version = _driver_cuda_version()
    if cuda_version is None:
        return GpuProbe(False, False, "no NVIDIA GPU was found")
    if find_spec("cupy") is None:
        install = f'pip install "cupy-cuda{13 if cuda_version >= 13 else 12}x[ctk]"'
        return GpuProbe(False, True, f"a GPU is present but CuPy is not installed: run {install}")
    try:
        cupy = import_module("cupy")
        int((cupy.zeros(1, np.int32) + 1)[0])
        properties = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)
    except Exception as error:  # a broken CUDA install fails in many ways, and each means the same here
        return GpuProbe(False, True, f"a GPU is present but CuPy cannot use it: {error}")
    return GpuProbe(True, True, properties["name"].decode())


def _driver_cuda_version() -> int | None:
    """The newest major CUDA version that the driver runs, or None without a device."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    count, version = ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) or not count.value:
        return None
    driver.cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000


def choose_device(engine: str) -> Device:
    """Settle "auto", "cuda" or "cpu". A named engine that cannot run is an error."""
    if engine == "cpu":
        return Device("cpu", "as asked")
    gpu = probe_gpu()
    if gpu.works:
        return Device("cuda", gpu.note)
    if engine == "cuda":
        raise RuntimeError(f"The GPU engine cannot run: {gpu.note}. Use engine='cpu' or 'auto'.")
    if gpu.present:
        warnings.warn(f"Running on the CPU, because {gpu.note}", stacklevel=3)
    return Device("cpu", gpu.note)


def free_memory(xp: ModuleType) -> int:
    """Bytes that new arrays may take on xp's side, within CuPy's pool limit where one is set."""
    if xp is np:
        return _free_host_memory()
    free, total = xp.cuda.Device().mem_info
    if getattr(xp.cuda.get_allocator(), "__module__", None) == "rmm.allocators.cupy":
        return min(total, free + _rmm_reserve(total))
    pool = xp.get_default_memory_pool()
    free += pool.free_bytes()
    return min(free, pool.get_limit() - pool.used_bytes()) if pool.get_limit() else free


def _rmm_reserve(total: int) -> int:
    """The most that RMM may be holding for later arrays. It does not say how much of that is taken."""
    resources = import_module("rmm.mr")
    resource = resources.get_current_device_resource()
    while resource is not None:
        if isinstance(resource, resources.PoolMemoryResource):
            return resource.pool_size()
        if isinstance(resource, resources.ArenaMemoryResource | resources.CudaAsyncMemoryResource):
            return total
        resource = getattr(resource, "upstream_mr", None)
    return 0


def _free_host_memory() -> int:
    import psutil

    free = psutil.virtual_memory().available
    # In a container that figure is the whole host's. The file holds "max" where no limit is set.
    with suppress(OSError, ValueError):
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return max(0, free)


def require_memory(needed: int, xp: ModuleType, purpose: str, advice: str) -> None:
    free = free_memory(xp)
    if needed > free:
        side = "memory" if xp is np else "GPU memory"
        raise MemoryError(f"{purpose} needs {_size(needed)} of {side}, but {_size(free)} is free. {advice}")


def _size(n_bytes: int) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:,.1f} MB"


def thread_count(n_jobs: int | None) -> int:
    """scikit-learn's convention: None is one thread, -1 all cores, -2 all but one."""
    from joblib import cpu_count

    if n_jobs is None:
        return 1
    return n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)
