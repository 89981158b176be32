"""Boruta's data and engine, on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gpuboruta.boruta.estimator import Boruta
from gpuboruta.core.device import Device, choose_device
from gpuboruta.engines.dask import is_partitioned
from gpuboruta.engines.dask.cluster import Cluster
from gpuboruta.engines.dask.dataset import RemoteDataset, bin_in_place, send_dataset
from gpuboruta.engines.dask.engine import DistributedEngine
from gpuboruta.engines.dask.frames import PartitionedTable
from gpuboruta.table import as_table


@contextmanager
def on_cluster(
    selector: Boruta, client: Any, X: Any, *vectors: Any
) -> Iterator[tuple[RemoteDataset, DistributedEngine, Device]]:
    """`vectors` are y, sample_weight and groups. The workers hold the data until the context ends."""
    if selector.estimator is not None or selector.imputer is not None or selector.engine == "cuml":
        raise ValueError(
            "Only the native forest runs on Dask: not an estimator, an imputer or engine='cuml'."
        )
    settings = selector._native_settings()
    with Cluster(client, selector.engine) as cluster:
        if is_partitioned(X):
            source = PartitionedTable(cluster, X, vectors)
            remote = bin_in_place(
                cluster, source, settings, **selector._read(source.outline, *source.vectors)
            )
        else:
            y, weights, groups = (part.compute() if is_partitioned(part) else part for part in vectors)
            here = choose_device("cpu" if selector.engine == "cpu" else "auto")  # only workers need a GPU
            remote = send_dataset(cluster, selector._prepare(as_table(X), y, weights, groups, here), settings)
        yield remote, DistributedEngine(cluster, settings), cluster.device
