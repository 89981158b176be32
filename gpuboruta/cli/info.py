"""`gpuboruta info`: what this machine offers, in a form fit for a bug report."""

import argparse
import platform
import re
from importlib import import_module, metadata

import psutil

from gpuboruta import __version__
from gpuboruta.core.device import GpuProbe, probe_gpu, thread_count

REQUIRED = ("numpy", "numba", "pandas", "pyarrow", "scikit-learn", "scipy", "matplotlib")
OPTIONAL = ("cupy", "cudf", "cuml", "dask", "dask-cuda", "polars", "shap", "flask", "waitress")


def run(options: argparse.Namespace) -> None:
    print(format_rows(describe_machine()))


def format_rows(rows: dict[str, str]) -> str:
    return "\n".join(f"{label:<14}{value}" for label, value in rows.items())


def describe_machine(gpu_fault: str | None = None) -> dict[str, str]:
    """With `gpu_fault`, the GPU is left alone."""
    gpu = GpuProbe(False, True, gpu_fault) if gpu_fault else probe_gpu()
    installed = _installed()
    return {
        "gpuboruta": __version__,
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "CPU": f"{thread_count(-1)} thread(s), {psutil.virtual_memory().total / 1e9:.0f} GB of memory",
        **dict(_gpus() if gpu.works else [("GPU", gpu.note)]),
        "Engine": "cuda" if gpu.works else "cpu",
        "Libraries": ", ".join(installed.get(name, f"{name} (missing)") for name in REQUIRED),
        "Optional": ", ".join(installed[name] for name in OPTIONAL if name in installed) or "none",
        "Not installed": ", ".join(name for name in OPTIONAL if name not in installed) or "none",
    }


def _installed() -> dict[str, str]:
    """From each library to its distribution and version, such as "cupy" to "cupy-cuda12x 14.0.1"."""
    found: dict[str, str] = {}
    for distribution in metadata.distributions():
        name = (distribution.name or "").lower().replace("_", "-")
        found.setdefault(re.sub(r"-cu(da)?\d+x?$", "", name), f"{name} {distribution.version}")
    return found


def _gpus() -> list[tuple[str, str]]:
    runtime = import_module("cupy").cuda.runtime
    rows = []
    for number in range(runtime.getDeviceCount()):
        gpu = runtime.getDeviceProperties(number)
        memory, capability = gpu["totalGlobalMem"] / 1e9, f"{gpu['major']}.{gpu['minor']}"
        rows.append(
            (f"GPU {number}", f"{gpu['name'].decode()}, {memory:.0f} GB, compute capability {capability}")
        )
    driver, used = (
        f"{v // 1000}.{v % 1000 // 10}" for v in (runtime.driverGetVersion(), runtime.runtimeGetVersion())
    )
    return [*rows, ("CUDA", f"runtime {used}; the driver runs up to {driver}")]
