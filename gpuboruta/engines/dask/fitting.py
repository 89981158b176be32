"""A table and the native engine, on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from gpuboruta.core.device import choose_device
from gpuboruta.dataset.preparation import Preparation, Vectors
from gpuboruta.engines.dask.cluster import Cluster
from gpuboruta.engines.dask.dataset import bin_in_place, send_dataset
from gpuboruta.engines.dask.engine import DaskEngine
from gpuboruta.engines.dask.frames import PartitionedTable
from gpuboruta.engines.request import EngineRequest, Site
from gpuboruta.forest.settings import Trees
from gpuboruta.table import Table, as_table
from gpuboruta.table.partitioned import is_partitioned


@contextmanager
def on_cluster(
    request: EngineRequest, preparation: Preparation, client: Any, X: Any, vectors: Vectors
) -> Iterator[Site]:
    """The workers hold the data until the context ends."""
    if not request.is_native:
        raise ValueError(
            "Only the native forest runs on Dask: not an estimator, an imputer or engine='cuml'."
        )
    with Cluster(client, request.engine) as cluster:
        if is_partitioned(X):
            if vectors.adjust_for is not None:
                raise ValueError(
                    "adjust_for needs X in memory. Pass X.compute(), with the client to share the work."
                )
            frame = PartitionedTable(cluster, X, vectors, preparation.read)
            table: Table = frame.outline
            arguments = preparation.arguments(table, Vectors(*frame.vectors))
            target = arguments["target"]
            overview, links = bin_in_place(cluster, frame, request.settings, **arguments)
        else:
            vectors = Vectors(*(part.compute() if is_partitioned(part) else part for part in vectors))
            here = choose_device("cpu" if request.engine == "cpu" else "auto")  # only workers need a GPU
            dataset = preparation.dataset(table := as_table(X), vectors, here.xp)
            target, (overview, links) = dataset.target, send_dataset(cluster, dataset, request.settings)
            del dataset  # its bins may be on this machine's GPU

        def engine(seed: int, trees: Trees) -> DaskEngine:
            trees = trees._replace(n_estimators=max(trees.n_estimators, len(cluster.placers)))  # one a share
            return DaskEngine(cluster, replace(request.settings, **trees._asdict()))

        yield Site(table, target, overview, cluster.device, engine, lambda: links)
