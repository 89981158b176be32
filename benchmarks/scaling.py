"""Boruta on local Dask clusters of growing size, and `stability` beside a loop of fits."""

import hashlib
from contextlib import ExitStack
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from benchmarks.datasets import generated
from benchmarks.timing import compare, engines, installed
from gpuboruta import Boruta, stability
from gpuboruta.core.device import thread_count
from gpuboruta.resampling.subsamples import Subsampler
from gpuboruta.table import as_table, read_target


def main(quick: bool) -> None:
    for engine in engines():
        repeats(engine, quick)
    if installed("distributed"):
        for engine in engines():
            workers(engine, quick)


def repeats(engine: str, quick: bool) -> None:
    count, trees = (6, 100) if quick else (30, 500)
    X, y = generated(400, 30)
    selector = Boruta(trees, engine=engine, verbose=False, random_state=0)

    def batched() -> str:
        result = stability(selector, X, y, count, n_shuffles=0)
        return f"{result.attrs['mean_selected']:.1f} selected"

    def loop() -> str:
        """The same halves and seeds, since a run's length varies widely with them."""
        subsampler, counts = Subsampler(read_target(y, as_table(X)), 0.5), []
        for rng in np.random.default_rng(0).spawn(1)[0].spawn(count):
            rows = subsampler.draw(rng)
            counts.append(clone(selector).set_params(random_state=rng).fit(X[rows], y[rows]).support_.sum())
        return f"{np.mean(counts):.1f} selected"

    title = f"{count} half-samples of 400 x 30, {trees} trees, {engine}"
    compare(title, {"stability": batched, "a loop of fits": loop}, repeats=2)


def workers(engine: str, quick: bool) -> None:
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    rows, columns = (200_000, 100) if engine == "cuda" else (10_000, 50)
    trees, rounds = (100, 3) if quick else (500, 6)
    X, y = generated(rows, columns)
    frame = pd.DataFrame(X)

    def fit(client: Client | None, n_jobs: int = -1, X: object = X) -> str:
        selector = Boruta(trees, rounds, engine=engine, n_jobs=n_jobs, verbose=False, random_state=0)
        importances = selector.fit(X, y, client=client).history_.importances
        return "importances " + hashlib.sha256(importances.tobytes()).hexdigest()[:8]

    cores = thread_count(-1)
    if engine == "cuda":
        import cupy

        contenders, most = {"one process": partial(fit, None)}, cupy.cuda.runtime.getDeviceCount()
    else:
        contenders = {"one thread": partial(fit, None, 1), f"{cores} threads": partial(fit, None)}
        most = cores
    with ExitStack() as stack:
        for count in (2**power for power in range(most.bit_length())):
            options = {"n_workers": count, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
            if engine == "cuda" and count > 1:
                if not installed("dask_cuda"):
                    break
                from dask_cuda import LocalCUDACluster

                cluster = LocalCUDACluster(**options)
            else:
                cluster = LocalCluster(**options)
            client = stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))
            contenders[f"{count} worker(s)"] = partial(fit, client)
        contenders["the last, Dask frame"] = partial(fit, client, X=dd.from_pandas(frame, npartitions=8))
        compare(f"{rows:,} x {columns}, {rounds} rounds of {trees} trees, {engine}", contenders, repeats=2)
