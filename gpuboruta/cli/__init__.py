"""The `gpuboruta` command. Each subcommand is imported only when it runs, so that `--help` is instant."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from gpuboruta.cli.arguments import UsageError, parse
from gpuboruta.cli.messages import describe_error, say

_MODULES = {"serve": "page.server"}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = parse(sys.argv[1:] if argv is None else argv)
        status = _load(options.command).run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("gpuboruta: interrupted.")
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return 141
    except Exception as error:
        if os.environ.get("GPUBORUTA_TRACEBACK"):
            raise
        say(f"gpuboruta: {describe_error(error)}")
        return 2 if isinstance(error, UsageError) else 1
    return status or 0


def _load(command: str) -> ModuleType:
    """Libraries live as long as the process, and searching them for garbage takes a fifth of a short run."""
    gc.disable()
    try:
        return import_module(f"{__name__}.{_MODULES.get(command, command)}")
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)
