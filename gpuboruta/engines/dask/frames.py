"""A Dask frame, read three times: for its shape and vectors, for its summaries, and for its bytes."""

import hashlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from dask import delayed

from gpuboruta.engines.dask.cluster import Cluster
from gpuboruta.engines.dask.summaries import Lookup, Summary, look_up, merge, summarise
from gpuboruta.table import Table, as_table, on_host, to_host
from gpuboruta.table.partitioned import Outline, header_of, is_partitioned

SUMMARY_SIZE = 2**17  # values of a column, over all partitions: a table of fewer rows is binned exactly
_LEAST_SUMMARY_SIZE = 2048  # of one partition
_VALUES_PER_MERGE = 2**22
_HASHED_COLUMNS = 16  # enough to tell rows apart
_OTHER_ROWS = (
    "X gave other rows, or another order, when it was read again, so they would not match y. "
    "A merge or a shuffle does that: call persist() on the frame before taking X and y from it."
)


class PartitionedTable:
    """Only the index, a hash of each row and the vectors, such as the target, come to this machine."""

    def __init__(
        self, cluster: Cluster, X: Any, vectors: Sequence[Any], read: Callable[[Any], Table]
    ) -> None:
        self._read, labels = read, as_table(header_of(X)).labels
        frame = X if labels is not None else X.rechunk({1: -1}).to_dask_dataframe()
        # One graph, so that a shuffle that X and y both come from is run once, and their rows pair up.
        lazy = [vector for vector in vectors if is_partitioned(vector)]
        facts = frame.map_partitions(_facts, meta=pd.Series(dtype=object), enforce_metadata=False)
        facts, *computed = cluster.client.compute([facts, *lazy], sync=True)
        self.vectors = [computed.pop(0) if is_partitioned(vector) else vector for vector in vectors]
        indexes, hashes, types = zip(*(fact.values() for fact in facts), strict=True)
        self._cluster, self._hashes = cluster, np.concatenate(hashes)
        index = None if labels is None else indexes[0].append(list(indexes[1:]))
        kinds, unordered = types[np.argmax(list(map(len, hashes)))]
        self.outline = Outline(len(self._hashes), kinds, labels, index, unordered)
        self._partitions = frame.to_delayed()  # Dask may cut these elsewhere than it did just now

    def binned(self, share_of_row: np.ndarray, n_shares: int) -> list[list[Any]]:
        """For each share, a future [columns][rows] piece per partition. Rows of share -1 are left out."""
        cluster, n_rows, n_columns = self._cluster, int((share_of_row >= 0).sum()), self.outline.n_columns
        in_summary = min(n_rows, max(SUMMARY_SIZE, _LEAST_SUMMARY_SIZE * len(self._partitions)))
        n_blocks = max(len(cluster.threads), math.ceil(n_columns * in_summary / _VALUES_PER_MERGE))
        blocks = np.array_split(np.arange(n_columns), min(n_columns, n_blocks))
        used, lengths = self._partitions, [delayed(len)(partition) for partition in self._partitions]
        if n_rows < len(share_of_row):
            known = cluster.client.compute(lengths, sync=True)
            used = [delayed(_rows_in_use)(*part) for part in self._with_shares(share_of_row, known)]
        summaries = [delayed(_summarise, nout=len(blocks))(part, blocks, n_rows) for part in used]
        merged = [delayed(_merge)(list(block), n_rows, self._read) for block in zip(*summaries, strict=True)]
        # Finished before the next read starts, or Dask would keep every raw partition for it.
        known, *by_block = cluster.client.compute([delayed(list)(lengths), *merged], sync=True)
        lookups = delayed([lookup for block in by_block for lookup in block], traverse=False)
        parts = self._with_shares(share_of_row, known)
        pieces = [delayed(_bin, nout=n_shares)(*part, lookups, n_shares) for part in parts]
        futures = cluster.keep([piece for of_partition in pieces for piece in of_partition])
        return [futures[share::n_shares] for share in range(n_shares)]

    def _with_shares(self, share_of_row: np.ndarray, lengths: list[int]) -> list[tuple[Any, np.ndarray]]:
        """Each partition, checked to hold the rows that it did, with their shares."""
        if sum(lengths) != len(share_of_row):
            raise ValueError(_OTHER_ROWS)
        hashes, shares = (np.split(rows, np.cumsum(lengths)[:-1]) for rows in (self._hashes, share_of_row))
        return [
            (delayed(_same_rows)(partition, _fingerprint(own_hashes)), own_shares)
            for partition, own_hashes, own_shares in zip(self._partitions, hashes, shares, strict=True)
        ]


def _facts(partition: Any) -> pd.Series:
    rows = on_host(partition)
    table = as_table(rows)
    return pd.Series(
        [dict(index=rows.index, hashes=_hashes(rows), types=(table.kinds, table.unordered))], dtype=object
    )


def _hashes(partition: pd.DataFrame) -> np.ndarray:
    """Of values and not their types, which may change with the cut: a gap turns integers into floats."""
    some = partition.iloc[:, :: -(-partition.shape[1] // _HASHED_COLUMNS)]
    table, hashes = as_table(some), np.zeros(len(some), np.uint64)
    for at, kind in enumerate(table.kinds):
        cells = (
            some.iloc[:, at] if kind in ("category", "date") else pd.Series(to_host(table.numbers([at])[0]))
        )
        hashes = 31 * hashes + to_host(pd.util.hash_pandas_object(cells, index=False)) * to_host(
            cells.notna()
        )
    return hashes.astype(np.uint32)


def _fingerprint(hashes: np.ndarray) -> str:
    return hashlib.sha256(hashes.tobytes()).hexdigest()


def _same_rows(partition: Any, fingerprint: str) -> pd.DataFrame:
    partition = on_host(partition)
    if _fingerprint(_hashes(partition)) != fingerprint:
        raise ValueError(_OTHER_ROWS)
    return partition


def _rows_in_use(partition: pd.DataFrame, share_of_row: np.ndarray) -> pd.DataFrame:
    return partition.iloc[share_of_row >= 0]


def _summarise(partition: Any, blocks: list[np.ndarray], n_rows: int) -> list[list[Summary]]:
    partition = on_host(partition)
    size = max(_LEAST_SUMMARY_SIZE, math.ceil(SUMMARY_SIZE * len(partition) / n_rows))
    return [[summarise(partition.iloc[:, column], size) for column in block] for block in blocks]


def _merge(by_partition: list[list[Summary]], n_rows: int, read: Callable[[Any], Table]) -> list[Lookup]:
    return [merge(summaries, n_rows, read) for summaries in zip(*by_partition, strict=True)]


def _bin(
    partition: pd.DataFrame, share_of_row: np.ndarray, lookups: list[Lookup], n_shares: int
) -> list[np.ndarray]:
    bins = np.stack([look_up(partition.iloc[:, column], lookup) for column, lookup in enumerate(lookups)])
    return [bins.compress(share_of_row == share, axis=1) for share in range(n_shares)]
