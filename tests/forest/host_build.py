"""Builds CUDA source into a host library with g++, once for all processes."""

import hashlib
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

SHIM = Path(__file__).with_name("shim")
BUILT = Path(__file__).with_name("__pycache__") / "shim"
FLAGS = ("-std=c++17", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off", "-fno-strict-aliasing")
OPTIMISED = ("-O2",)
HOOKED = ("-O1", "-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0")
UNDEFINED = "-fsanitize=alignment,bounds-strict,float-cast-overflow,shift-exponent,integer-divide-by-zero"
MODES = {  # a kernel's flags, and what watches it
    "plain": (OPTIMISED, "checks.cpp"),
    "checked": ((*HOOKED, "-g1", UNDEFINED), "checks.cpp"),
    "counted": ((*HOOKED, "-D__forceinline__=inline __attribute__((always_inline))"), "counts.cpp"),
}
KERNEL = re.compile(r"__global__ void (?:__launch_bounds__\(([^,)]+).*?\) )?(\w+)\(const (\w+)")


def build(source: str, mode: str) -> Path:
    """The library, which has a function `launch_<name>` for each kernel."""
    source = re.sub(r"extern __shared__ (\w+) (\w+)\[\]", r"DYNAMIC_SHARED(\1, \2)", source)
    source = re.sub(r"__shared__ (\w+) (\w+)\[(\w+)\]", r"STATIC_SHARED(\1, \2, \3)", source)
    for most_threads, kernel, fields in KERNEL.findall(source):
        source += f"\nEXPORT({kernel}, {fields}, {most_threads or 1024})"
    flags, watcher = MODES[mode]
    objects = [
        _compile(f'#include "cuda.h"\n#line 1\n{source}', flags),
        *(_compile(f'#include "{name}"', OPTIMISED) for name in ("scheduler.cpp", "hooks.cpp", watcher)),
    ]
    return _gxx(".so", "-shared", "-Wl,--no-undefined", *map(str, objects))


def lines_at(library: Path, offset: int, source: str) -> list[str]:
    """The line of `source` whose call returns to this offset, then those that it was inlined into."""
    command = ["addr2line", "--inlines", "-e", str(library), hex(offset - 1)]
    places = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    lines = source.splitlines()
    numbers = map(int, re.findall(r"<stdin>:(\d+)", places))
    return [lines[number - 1].strip() for number in numbers if 0 < number <= len(lines)]


def _compile(text: str, flags: tuple[str, ...]) -> Path:
    return _gxx(".o", *FLAGS, *flags, f"-I{SHIM}", "-c", "-x", "c++", "-", text=text)


def _gxx(suffix: str, *arguments: str, text: str = "") -> Path:
    name = hashlib.sha256(repr((_toolchain(), arguments, text)).encode()).hexdigest()[:32]
    product = BUILT / f"{name}{suffix}"
    if not product.exists():
        BUILT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=BUILT) as folder:
            draft = Path(folder) / product.name
            done = subprocess.run(
                ["g++", *arguments, "-o", draft], input=text, capture_output=True, text=True
            )
            if done.returncode:
                raise RuntimeError(f"g++ failed:\n{done.stderr}")
            draft.replace(product)
    return product


@cache
def _toolchain() -> list[bytes]:
    version = subprocess.run(["g++", "--version"], capture_output=True, check=True).stdout
    return [version, *(path.read_bytes() for path in sorted(SHIM.iterdir()))]
