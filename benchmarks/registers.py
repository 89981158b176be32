"""Each kernel's registers and spills, as ptxas reports them. Needs NVRTC and no GPU."""

import ctypes
import re
from functools import cache
from importlib import metadata

from gpuboruta.forest.cuda.runtime import COMPILER_OPTIONS, Defines, source_of
from gpuboruta.forest.cuda.shadows import shadow_program
from gpuboruta.forest.cuda.shape import LaunchShape

NVRTC_WHEEL = "nvidia-cuda-nvrtc-cu12"  # CUDA 13 compiles for nothing below sm_75
LISTED_ARCHITECTURES = (60, 75, 90)
_USAGE = re.compile(r"Function properties for (\w+)\n.*?(\d+) bytes spill stores.*\n.*?Used (\d+) registers")


def programs(architecture: int) -> dict[str, list[tuple[str, Defines]]]:
    """Every program that such a card may compile, as variants under a name."""
    shape = LaunchShape.for_architecture(architecture)
    return {
        "variance": [shape.program(False, in_place) for in_place in (False, True)],
        "Gini": [shape.program(True, in_place) for in_place in (False, True)],
        "shadows": [shadow_program(cell_bytes) for cell_bytes in (1, 2, 4, 8)],
    }


@cache
def load_nvrtc() -> ctypes.CDLL | None:
    try:
        libraries = {file.name: str(file.locate()) for file in metadata.files(NVRTC_WHEEL)}
    except metadata.PackageNotFoundError:
        return None
    ctypes.CDLL(next(path for name, path in libraries.items() if name.startswith("libnvrtc-builtins.so")))
    return ctypes.CDLL(libraries["libnvrtc.so.12"])


@cache
def compiler_log(source: str, architecture: int) -> str:
    """What NVRTC and ptxas say under the production options."""
    nvrtc, program, size = load_nvrtc(), ctypes.c_void_p(), ctypes.c_size_t()
    # CuPy adds -ftz=true to every kernel's options.
    words = (*COMPILER_OPTIONS, "-ftz=true", f"-arch=sm_{architecture}", "--ptxas-options=--verbose")
    options = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    status = nvrtc.nvrtcCompileProgram(program, len(options), options)
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if status:
        raise RuntimeError(f"NVRTC failed with status {status}:\n{log.value.decode()}")
    return log.value.decode()


def usage(architecture: int) -> dict[tuple[str, str], tuple[int, int]]:
    """By program and kernel: the most registers, and the most bytes of spill stores, of any variant."""
    most = {}
    for name, variants in programs(architecture).items():
        for variant in variants:
            for kernel, spilled, registers in _USAGE.findall(compiler_log(source_of(*variant), architecture)):
                before = most.get((name, kernel), (0, 0))
                most[name, kernel] = max(before[0], int(registers)), max(before[1], int(spilled))
    return most


def table() -> str:
    columns = {f"sm_{architecture}": usage(architecture) for architecture in LISTED_ARCHITECTURES}
    rows = [["Program", "Kernel", *columns]]
    for name, kernel in sorted(columns["sm_60"]):
        cells = ["{} / {}".format(*column[name, kernel]) for column in columns.values()]
        rows.append([name, f"`{kernel}`", *cells])
    header, *lines = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([header, "|---" * len(rows[0]) + "|", *lines])


def main(quick: bool) -> None:
    print(f"Registers / bytes spilled\n\n{table()}" if load_nvrtc() else f"Needs the {NVRTC_WHEEL} wheel")
