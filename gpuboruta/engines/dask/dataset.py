"""A dataset whose bytes are on the workers, in one share or several."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpuboruta.dataset.dataset import MAX_COLUMNS, Dataset, prepare
from gpuboruta.dataset.overview import Overview
from gpuboruta.engines.dask import worker
from gpuboruta.engines.dask.cluster import Cluster, Errand
from gpuboruta.engines.dask.frames import PartitionedTable
from gpuboruta.engines.dask.shares import count_shares, deal, describe_shares
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.luck.links import Links, join_links
from gpuboruta.table import Array, Target, to_host
from gpuboruta.table.partitioned import Outline

_PATIENCE = 3  # seconds, for a worker that may just have died


def send_dataset(cluster: Cluster, dataset: Dataset, settings: ForestSettings) -> tuple[Overview, Links]:
    """A table that was binned on this machine."""
    n_shares = count_shares(dataset.n_rows, dataset.table.n_columns, cluster.memory, settings.n_estimators)
    parts, notes = iter([dataset]), dataset.notes
    if n_shares > 1:
        groups = None if dataset.dependence.groups is None else to_host(dataset.dependence.groups)
        share_of_row = deal(to_host(dataset.target.values), groups, n_shares)
        parts = (dataset.take(np.flatnonzero(share_of_row == share)) for share in range(n_shares))
        notes = [*notes, describe_shares(dataset.n_rows, n_shares)]
    shares = [worker.Share.of(part, settings) for part in parts]

    def send(share: worker.Share, address: str) -> Any:
        # A copy, since workers that are threads of this process must not share a forest.
        return cluster.client.scatter([replace(share)], workers=[address], hash=False, timeout=_PATIENCE)[0]

    cluster.placers = [partial(send, share) for share in shares]
    return _joined(list(map(worker.findings_of, shares)), notes)


def bin_in_place(
    cluster: Cluster,
    source: PartitionedTable,
    settings: ForestSettings,
    target: Target,
    weights: Array | None,
    groups: Array | None,
    **safeguards: Any,
) -> tuple[Overview, Links]:
    """A Dask frame. `safeguards` are options of `prepare`."""
    table = source.outline
    if table.n_columns > MAX_COLUMNS:
        raise ValueError(f"X has {table.n_columns:,} columns, past the limit of {MAX_COLUMNS:,}.")
    target = target.to(np)
    weights, groups = (None if vector is None else to_host(vector) for vector in (weights, groups))
    # The vectors alone, so that what is wrong with them shows before the table is read again.
    whole = prepare(
        Outline(table.n_rows, ["number"], None),
        target,
        weights=weights,
        groups=groups,
        bins=np.zeros((1, table.n_rows), np.uint8),
        **{**safeguards, "merge_duplicates": False},
    )
    used = np.arange(table.n_rows) if whole.rows is None else whole.rows
    n_shares = count_shares(len(used), table.n_columns, cluster.memory, settings.n_estimators)
    share_of_row, notes = np.full(table.n_rows, -1, np.min_scalar_type(-n_shares)), []
    share_of_row[used] = 0
    if n_shares > 1:
        share_of_row[used] = deal(whole.target.values, None if groups is None else groups[used], n_shares)
        notes = [*whole.notes, describe_shares(len(used), n_shares)]
        values = target.values.copy()
        values[used] = whole.target.values  # ranked over all rows or not at all, so that shares agree
        target, safeguards = replace(target, values=values), {**safeguards, "robust_target": False}

    def recipe(rows: np.ndarray) -> Callable[..., Dataset]:
        vectors = {"weights": weights, "groups": groups}
        taken = {name: vector[rows] for name, vector in vectors.items() if vector is not None}
        return partial(
            prepare,
            Outline(len(rows), table.kinds, table.labels, None, table.unordered),
            target.take(rows),
            **taken,
            **safeguards,
        )

    def assemble(recipe: Callable[..., Dataset], pieces: list[Any], address: str) -> Any:
        return cluster.submit(address, worker.assemble, recipe, settings, pieces)

    cluster.placers = [
        partial(assemble, recipe(np.flatnonzero(share_of_row == share)), pieces)
        for share, pieces in enumerate(source.binned(share_of_row, n_shares))
    ]
    tasks = [Errand(share, addresses[0]) for share, addresses in enumerate(cluster.owners())]
    found = cluster.run(worker.findings_of, tasks)
    if n_shares == 1:
        notes = [*(note for note in whole.notes if "left out" in note), *found[0][0].notes]
    elif merged := sum(any("merged" in note for note in one.notes) for one, _ in found):
        notes.append(f"repeated rows were merged into weights in {merged:,} of the shares")
    return _joined(found, notes)


def _joined(found: Sequence[tuple[Overview, Links]], notes: list[str]) -> tuple[Overview, Links]:
    shares, links = zip(*found, strict=True)
    digests = "".join(share.digest for share in shares)
    digest = digests if len(shares) == 1 else hashlib.sha256(digests.encode()).hexdigest()
    varying = np.any([share.varying for share in shares], axis=0)
    n_rows = sum(share.n_rows for share in shares)
    return replace(shares[0], n_rows=n_rows, varying=varying, digest=digest, notes=notes), join_links(links)
