"""A run on disk: a NumPy .npz of plain arrays and one JSON header, so loading it runs no code."""

import json
import os
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gpuboruta.boruta.history import History, RoundRecord
from gpuboruta.boruta.run import Run
from gpuboruta.core.atomic import replacing

PathLike: TypeAlias = str | os.PathLike[str]

FORMAT, VERSION = "gpuboruta checkpoint", 2
_WORK_PER_SAVE = 20  # rounds get this many times a save's duration before the next save


def save(run: Run, path: PathLike) -> None:
    """Written beside its place and then renamed, so a crash leaves the previous checkpoint whole."""
    path, rounds = Path(path), run.history.rounds
    kept = [record.shadows for record in rounds if record.shadows]  # those of the first rounds
    header = {
        "format": FORMAT,
        "version": VERSION,
        "seed": run.seed,
        "data": run.data,
        "settings": run.settings,
        "of_first_release": run.of_first_release,
    }
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file,
            header=np.array(json.dumps(header)),
            verdicts=run.history.verdicts,
            hits=run.history.hits,
            counts=np.array([len(record.columns) for record in rounds], np.int64),
            columns=np.concatenate([np.empty(0, np.int64), *(record.columns for record in rounds)]),
            importances=np.concatenate([np.empty(0), *(record.importances for record in rounds)]),
            shadows=np.array([(r.shadow_min, r.shadow_mean, r.shadow_max, r.threshold) for r in rounds]),
            shadow_counts=np.array([len(sources) for sources, _ in kept], np.int64),
            shadow_columns=np.concatenate([np.empty(0, np.int64), *(sources for sources, _ in kept)]),
            shadow_importances=np.concatenate([np.empty(0), *(scores for _, scores in kept)]),
        )
        file.flush()
        os.fsync(file.fileno())


def load(path: PathLike) -> Run:
    try:
        with np.load(path, allow_pickle=False) as stored:
            header = json.loads(stored["header"].item())
            if header["format"] == FORMAT and header["version"] <= VERSION:
                is_first = header.get("of_first_release", header["version"] == 1)
                return Run(header["seed"], header["data"], header["settings"], _history(stored), is_first)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"{os.fspath(path)!r} is not a whole gpuboruta checkpoint. Name another file."
        ) from error
    raise ValueError(f"{os.fspath(path)!r} has format {header['version']}: upgrade gpuboruta to read it.")


def _history(stored: np.lib.npyio.NpzFile) -> History:
    def by_round(prefix: str) -> Iterator[tuple[np.ndarray, ...]]:
        ends = np.cumsum(stored[f"{prefix}counts"])
        return zip(
            *(np.split(stored[prefix + name], ends)[:-1] for name in ("columns", "importances")), strict=True
        )

    parts = zip(by_round(""), stored["shadows"], strict=True)
    rounds = [RoundRecord(columns, scores, *shadows) for (columns, scores), shadows in parts]
    if "shadow_counts" in stored:  # from version 2 on
        for index, shadows in enumerate(by_round("shadow_")):
            rounds[index] = replace(rounds[index], shadows=shadows)
    return History(stored["verdicts"], stored["hits"], rounds)


@contextmanager
def saving(run: Run, path: PathLike | None) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each round. Also saves at the start and at the end."""
    due = 0.0

    def save_if_due() -> None:
        nonlocal due
        if path is not None and (start := time.monotonic()) >= due:
            save(run, path)
            due = start + _WORK_PER_SAVE * (time.monotonic() - start)

    if path is not None and not Path(path).parent.is_dir():
        raise FileNotFoundError(f"The checkpoint's folder {str(Path(path).parent)!r} does not exist.")
    save_if_due()
    try:
        yield save_if_due
    finally:
        due = 0.0
        save_if_due()
