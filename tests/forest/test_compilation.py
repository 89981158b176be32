"""Every kernel compiles with NVRTC, with the production options, for every card we serve."""

import ctypes
from importlib import metadata

import pytest

from gpuboruta.forest.cuda.runtime import COMPILER_OPTIONS, source_of
from gpuboruta.forest.cuda.shadows import shadow_program
from gpuboruta.forest.cuda.shape import LaunchShape

PROGRAMS = {
    "variance": LaunchShape().program(many_classes=False),
    "gini": LaunchShape().program(many_classes=True),
    "variance, in place": LaunchShape().program(many_classes=False, in_place=True),
    "gini, in place": LaunchShape().program(many_classes=True, in_place=True),
    **{f"shadows of {size} bytes": shadow_program(size) for size in (1, 2, 4, 8)},
}


@pytest.fixture(scope="module")
def nvrtc():
    try:
        files = metadata.files("nvidia-cuda-nvrtc-cu12")
    except metadata.PackageNotFoundError:
        pytest.skip("needs the nvidia-cuda-nvrtc-cu12 wheel")
    libraries = {file.name: str(file.locate()) for file in files}
    ctypes.CDLL(next(path for name, path in libraries.items() if name.startswith("libnvrtc-builtins.so")))
    return ctypes.CDLL(libraries["libnvrtc.so.12"])


def compile_for(nvrtc, source, architecture):
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None) == 0
    # CuPy adds -ftz=true to every kernel's options.
    options = [option.encode() for option in (*COMPILER_OPTIONS, "-ftz=true", f"-arch=sm_{architecture}")]
    status = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return status, log.value.decode()


@pytest.mark.parametrize("architecture", [60, 70, 75, 80, 90])
@pytest.mark.parametrize("name", PROGRAMS)
def test_compiles(nvrtc, name, architecture):
    status, log = compile_for(nvrtc, source_of(*PROGRAMS[name]), architecture)
    assert status == 0, log
