"""Runs the CUDA launchers and the kernels' own source on the host, through cuda_on_host.h."""

import ctypes
import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from gpuboruta.forest.cuda.runtime import Runtime, source_of

# Fortified longjmp refuses to switch stacks.
FLAGS = [
    "-std=c++17",
    "-O1",
    "-shared",
    "-fPIC",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-U_FORTIFY_SOURCE",
]
FAILURES = {1: "the struct differs in size from the launcher's", 2: "threads wait at a barrier forever"}


@cache
def compiled(folder, files, defines):
    source = source_of(files, defines)
    kernels = re.findall(r"__global__ void (?:__launch_bounds__\(.*?\) )?(\w+)\(const", source)
    library = folder / f"{abs(hash((files, defines)))}.so"
    header = Path(__file__).with_name("cuda_on_host.h")
    subprocess.run(
        ["g++", *FLAGS, "-include", header, "-x", "c++", "-", "-o", library],
        input=source + "".join(f"\nEXPORT({kernel})" for kernel in kernels),
        text=True,
        check=True,
    )
    return ctypes.CDLL(library)


class HostRuntime(Runtime):
    def __init__(self, folder, free=2**30):
        self.xp, self.folder, self.free = np, folder, free
        self.multiprocessors, self.threads_per_multiprocessor = 2, 128

    def free_memory(self):
        return self.free

    def address(self, array):
        return array.ctypes.data

    def to_host(self, array):
        return array.copy()

    def upload(self, values, array):
        array[:] = values

    def launch(self, files, defines, kernel, grid, threads, fields, shared=0):
        assert min(grid) > 0
        assert threads in range(32, 1025, 32)
        assert shared <= 47 * 1024
        function = getattr(compiled(self.folder, files, defines), f"launch_{kernel}")
        status = function(*(*grid, 1)[:2], threads, ctypes.c_void_p(fields.ctypes.data), fields.nbytes)
        assert status == 0, f"{kernel}: {FAILURES[status]}"
