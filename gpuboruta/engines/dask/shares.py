"""Where a table's bytes outgrow a worker, its rows are dealt at random into shares that fit one."""

import math

import numpy as np

from gpuboruta.dataset.dataset import MAX_ROWS, MIN_ROWS
from gpuboruta.dataset.dependence import MIN_GROUPS

_USABLE = 0.6  # of a worker's memory: Dask starts to spill there
_BYTES_PER_CELL, _BYTES_PER_ROW = 4, 256  # the bins, their pieces and a round's table; vectors and a tree
_DEALER = 0x6D1F_52B9_83C4_A7E5  # fixed, so that a resumed run meets the same shares


def count_shares(n_rows: int, n_columns: int, memory: int, n_trees: int) -> int:
    """Depends on a worker's size but never on how many there are, and so neither does the result."""
    fitting = min(MAX_ROWS, int(_USABLE * memory / (_BYTES_PER_CELL * n_columns + _BYTES_PER_ROW)))
    if fitting >= n_rows:
        return 1
    too_large = f"A worker with {memory:,} bytes of memory holds {fitting:,} rows of {n_columns:,} columns"
    if fitting < 2 * MIN_ROWS:
        raise MemoryError(f"{too_large}. Give each worker more memory, or fit on fewer columns.")
    n_shares = math.ceil(n_rows / fitting)
    if n_shares > n_trees:
        raise MemoryError(
            f"{too_large}, so {n_trees:,} trees cannot cover all {n_rows:,} rows. "
            f"Give each worker more memory, or raise n_estimators to {n_shares:,}."
        )
    return n_shares


def deal(y: np.ndarray, groups: np.ndarray | None, n_shares: int) -> np.ndarray:
    """Each row's share. A group stays whole; otherwise every share gets its part of each range of y."""
    rng = np.random.default_rng(_DEALER)
    if groups is None:
        order = rng.permutation(len(y))
        order = order[np.argsort(y[order], kind="stable")]
        shares = np.empty(len(y), np.int32)
        shares[order] = _hands(len(y), n_shares, rng)
    else:
        _, units, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        if len(sizes) < MIN_GROUPS * n_shares:
            raise ValueError(
                f"The table fits a worker only in {n_shares:,} shares, which need {MIN_GROUPS} groups each, "
                f"but there are {len(sizes):,} groups. Give each worker more memory."
            )
        order = rng.permutation(len(sizes))
        order = order[np.argsort(-sizes[order], kind="stable")]
        shares = np.empty(len(sizes), np.int32)
        shares[order] = _hands(len(sizes), n_shares, rng)
        shares = shares[units]
    lowest, highest = np.full(n_shares, np.inf), np.full(n_shares, -np.inf)
    np.minimum.at(lowest, shares, y.astype(np.float64))
    np.maximum.at(highest, shares, y.astype(np.float64))
    if (lowest == highest).any():
        raise ValueError(
            f"The table fits a worker only in {n_shares:,} shares, and y varies too rarely to vary in each. "
            "Give each worker more memory, or leave out some rows of y's commonest value."
        )
    return shares


def _hands(count: int, n_shares: int, rng: np.random.Generator) -> np.ndarray:
    """Every run of n_shares places holds each share once, in a random order."""
    runs = np.tile(np.arange(n_shares, dtype=np.int32), (-(-count // n_shares), 1))
    return rng.permuted(runs, axis=1).ravel()[:count]


def describe_shares(n_rows: int, n_shares: int) -> str:
    return (
        f"the table outgrows a worker, so each tree saw one of {n_shares:,} random shares "
        f"of the rows, about {round(n_rows / n_shares):,} of {n_rows:,}"
    )
