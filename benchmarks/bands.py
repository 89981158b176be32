"""What bands find and cost on a tall table, beside the same forest drawing from all columns at every node.

A hit is a Z-score above the best shadow's. Each effect is faint enough to miss in some rounds.
"""

import time
from unittest.mock import patch

import numpy as np

from benchmarks.rounds import native_rounds
from benchmarks.timing import engines
from gpuboruta.engines.base import Round
from gpuboruta.forest import base
from gpuboruta.forest.bands import BANDED_ROWS

KINDS = {"strong": range(4), "faint": range(4, 14), "pure pairs": range(14, 20), "noise": range(20, 100)}
DESIGNS = {"regression, 40 columns": (40, False), "classes, 100 columns": (100, True)}
TREES, ROUNDS = 100, 2


def table(columns: int, classes: bool, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((BANDED_ROWS, columns), dtype=np.float32)
    strong, faint, paired = (X[:, KINDS[kind]] for kind in ("strong", "faint", "pure pairs"))
    pairs = np.sign(paired[:, ::2] * paired[:, 1::2])
    slope, step = (0.25, 0.9) if classes else (0.1, 0.36)
    y = 0.5 * strong.sum(axis=1) + slope * faint.sum(axis=1) + step * pairs.sum(axis=1)
    y += rng.standard_normal(len(y))
    return X, y > 0 if classes else y


def study(n_columns: int, classes: bool, n_tables: int, banded: bool) -> tuple[np.ndarray, float]:
    """Z-scores as [tables][rounds][columns and shadows], and CPU seconds."""
    scores, seconds, columns = [], 0.0, np.arange(n_columns)
    with patch.object(base, "BANDED_ROWS", BANDED_ROWS if banded else np.inf):
        for seed in range(n_tables):
            native = native_rounds(*table(n_columns, classes, seed), engines()[0], TREES)[0]
            rounds = [Round(index, ROUNDS * seed + index, columns, columns) for index in range(ROUNDS)]
            start = time.process_time()
            scores.append(native.importances(rounds))
            seconds += time.process_time() - start
    return np.array(scores), seconds


def mean_and_error(by_table: np.ndarray) -> str:
    means = by_table.mean(axis=(1, 2))
    return f"{means.mean():.2f} ± {means.std(ddof=1) / len(means) ** 0.5:.2f}"


def main(quick: bool) -> None:
    n_tables = 2 if quick else 24
    for name, (n_columns, classes) in DESIGNS.items():
        print(f"\n{name}: {n_tables} tables of {BANDED_ROWS:,} rows, {ROUNDS} rounds of {TREES} trees each")
        for banded in False, True:
            scores, seconds = study(n_columns, classes, n_tables, banded)
            real, best_shadow = scores[..., :n_columns], scores[..., n_columns:].max(axis=2, keepdims=True)
            print(f"  {'bands' if banded else 'no bands'}, {seconds:.1f} CPU seconds")
            print(f"    best shadow Z {mean_and_error(best_shadow)}")
            for kind, columns in KINDS.items():
                own = real[..., columns.start : columns.stop]
                print(f"    {kind:<11} Z {mean_and_error(own)}, hits {mean_and_error(own > best_shadow)}")
