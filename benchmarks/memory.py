"""One round on the largest tables, under a cap of 15 GB that includes the float32 table itself.

Each runs in a new process. The CPU grows a tree per thread, since more would take no more memory.
"""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.datasets import generated
from benchmarks.timing import engines, watched
from gpuboruta import Boruta
from gpuboruta.core import device

CAP = 15 * 10**9
SHAPES = [(1_000_000, 1000), (10_000_000, 100), (1000, 200_000)]


def capped_round(rows: int, columns: int, engine: str) -> str:
    xp, trees = device.choose_device(engine).xp, 500 if engine == "cuda" else max(2, device.thread_count(-1))
    selector = Boruta(trees, max_iter=1, engine=engine, random_state=0)
    selector.fit(*generated(100, 20))  # so that the libraries' own memory is not counted
    with tempfile.TemporaryDirectory() as folder:
        if engine == "cuda":
            xp.get_default_memory_pool().set_limit(CAP)
        else:  # as a container states its limit
            device._CONTAINER_LIMIT = Path(folder, "memory.max")
            device._CONTAINER_LIMIT.write_text(str(CAP))
        X, y = map(xp.asarray, generated(rows, columns))
        seconds, on_host, on_device, _ = watched(lambda: selector.fit(X, y))
    extra = on_device if engine == "cuda" else on_host
    return (
        f"{trees} trees in {seconds:.1f} s; {extra / 1e9:.2f} GB beyond the table, "
        f"{extra / X.size:.1f} bytes a cell, "
        f"{'within' if extra + X.nbytes < CAP else 'OVER'} the cap; column {selector.ranking_.argmin()} leads"
    )


def main(quick: bool) -> None:
    for rows, columns in SHAPES:
        rows //= 50 if quick else 1
        for engine in engines():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                outcome = process.submit(capped_round, rows, columns, engine).result()
            print(f"  {rows:,} x {columns:,}, {engine}: {outcome}", flush=True)
