"""Three imputations of a table with 5% of its cells blanked, beside Amelia and IterativeImputer.

"error" is the root mean square error over the blanked numbers, in standard deviations, averaged over columns.
IterativeImputer takes minutes on the million-row table, so it runs there only with GPUBORUTA_SLOW_PEERS=1.
"""

import os
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from benchmarks import datasets
from benchmarks.in_r import run_in_r
from benchmarks.timing import compare, engines
from gpuboruta import MultipleImputer
from gpuboruta.impute import blank_cells

M = 3
AMELIA = """
nominal <- names(Filter(is.factor, table))
run <- function() amelia(table, m = 3, noms = if (length(nominal)) nominal, p2s = 0)
seconds <- replicate({repeats}, system.time(stopifnot(run()$code == 1))[["elapsed"]])
cat(median(seconds))
"""


def error_of(completed, full: pd.DataFrame, gappy: pd.DataFrame) -> str:
    """Scored on the first rows only, so that scoring takes no noticeable time."""
    truth = full.head(5000).select_dtypes("number")
    drawn = completed.head(5000)[truth.columns].to_numpy(float)
    squares = np.where(gappy.head(5000)[truth.columns].isna(), (drawn - truth.to_numpy()) ** 2, np.nan)
    return f"error {np.mean(np.sqrt(np.nanmean(squares, axis=0)) / truth.std()):.3f}"


def ours(full: pd.DataFrame, gappy: pd.DataFrame, engine: str) -> str:
    imputer = MultipleImputer(M, engine=engine, random_state=0).fit(gappy)
    return f"{error_of(imputer.imputations(gappy)[0], full, gappy)}, {imputer.n_iter_} EM iterations"


def iterative(full: pd.DataFrame, gappy: pd.DataFrame, m: int, sweeps: int) -> str:
    """Text goes in as one column of codes, which is less work than our indicator per level."""
    numbers = gappy.apply(lambda column: column if column.dtype.kind in "fi" else column.rank(method="dense"))
    for seed in range(m):
        imputer = IterativeImputer(sample_posterior=True, max_iter=sweeps, random_state=seed)
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            completed = imputer.set_output(transform="pandas").fit_transform(numbers.astype(float))
    return f"{error_of(completed, full, gappy)}, {m} imputation(s) of {sweeps} sweep(s)"


def correlated(rows: int, columns: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    values = random.standard_normal((rows, columns)) + random.standard_normal((rows, 1))
    return pd.DataFrame(values).add_prefix("x")


def measure(
    title: str, full: pd.DataFrame, repeats: int, amelia: bool, iterative_work: tuple[int, int] | None
) -> None:
    gappy = blank_cells(full, 0.05, random_state=0)
    times = compare(title, {engine: partial(ours, full, gappy, engine) for engine in engines()}, repeats)

    def beside(peer: str, seconds: float, note: str = "") -> None:
        ratios = ", ".join(f"x{seconds / own:.1f} of {engine}" for engine, own in times.items())
        print(f"  {peer:<22} {seconds:14.4f} s  {ratios}  {note}", flush=True)

    if amelia and (seconds := run_in_r("Amelia", AMELIA.format(repeats=repeats), gappy)):
        beside("Amelia", float(seconds))
    if iterative_work is None:
        print("  (IterativeImputer would take minutes here: skipped)")
        return
    start = time.perf_counter()
    note = iterative(full, gappy, *iterative_work)
    beside("IterativeImputer", time.perf_counter() - start, note)


def main(quick: bool) -> None:
    if datasets.available():
        X, y = datasets.load("bank")
        measure("bank, 4,521 x 17", X.assign(y=y), 3 if quick else 7, amelia=True, iterative_work=(M, 10))
    else:
        print("(GPUBORUTA_DATA is not set: bank skipped)")
    # One sweep of one imputation is a thirtieth of IterativeImputer's work at its default of ten sweeps.
    measure("20,000 x 50", correlated(20_000, 50), 2, amelia=True, iterative_work=(1, 1))
    if not quick:
        measure("2,000 x 500", correlated(2000, 500), 1, amelia=False, iterative_work=None)
        slow_peers = bool(os.environ.get("GPUBORUTA_SLOW_PEERS"))
        measure(
            "1,000,000 x 50",
            correlated(1_000_000, 50),
            1,
            amelia=False,
            iterative_work=(1, 1) if slow_peers else None,
        )
