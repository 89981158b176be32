"""Write a file so that it appears whole or not at all."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block ends without an error."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise OSError(f"{path} is not a regular file.")
    scratch = path.with_name(f".gpuboruta-{secrets.token_hex(8)}")
    try:
        scratch.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, scratch)
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
