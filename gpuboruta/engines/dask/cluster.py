"""The workers of one fit: which holds which share, and what happens when one is lost."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Self, TypeAlias

import dask
from distributed import Client, Future, KilledWorker, get_client, wait

from gpuboruta.core.device import Device
from gpuboruta.engines.dask.worker import Hardware, probe

Placer: TypeAlias = Callable[[str], Future]  # puts one share on the worker at an address

_LOST = (CancelledError, KilledWorker, OSError)
_MOST_TRIES = 4  # a task that loses this many workers is probably what kills them


class Errand(NamedTuple):
    share: int
    address: str  # the worker meant for it
    arguments: tuple = ()


class Cluster:
    """As a context, it frees all that the fit left on the workers."""

    def __init__(self, client: Client | None, engine: str) -> None:
        self.client, self.engine = _usable(client), engine
        self.placers: list[Placer] = []
        self.threads: dict[str, int] = {}  # by address, in the order of joining
        self._held: dict[tuple[int, str], Future] = {}
        self._pieces: list[Future] = []
        self._refresh()
        probes = [self.submit(address, probe, engine) for address in self.threads]
        self._hardware: list[Hardware] = self.client.gather(probes)
        self.memory = min(one.memory for one in self._hardware)
        if (limit := dask.config.get("gpuboruta.worker-memory", None)) is not None:
            self.memory = dask.utils.parse_bytes(limit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for future in [*self._held.values(), *self._pieces]:
            future.release()
        self.placers, self._held, self._pieces = [], {}, []

    @property
    def device(self) -> Device:
        counts = Counter(one.note if one.engine == "cuda" else "CPU" for one in self._hardware)
        workers = ", ".join(f"{count} x {name}" for name, count in counts.items())
        return Device("cpu" if set(counts) == {"CPU"} else "cuda", f"on Dask workers: {workers}")

    def submit(self, address: str, function: Callable, *arguments: Any) -> Future:
        """On that worker, or on another once it is gone."""
        with _large_graphs():
            return self.client.submit(
                function, *arguments, workers=[address], allow_other_workers=True, pure=False
            )

    def keep(self, pieces: list[Any]) -> list[Future]:
        """Compute delayed values and hold them. Dask computes a lost one again."""
        with _large_graphs():
            futures = self.client.compute(pieces)
        self._pieces += futures
        self._wait(futures)
        for future in futures:
            if future.status == "error":
                future.result()
        return futures

    def owners(self) -> list[list[str]]:
        """The workers for each share, among those alive now."""
        self._refresh()
        addresses, n_shares = list(self.threads), len(self.placers)
        owners = [
            addresses[share::n_shares] or [addresses[share % len(addresses)]] for share in range(n_shares)
        ]
        self._held = {(share, at): held for (share, at), held in self._held.items() if at in owners[share]}
        return owners

    def run(self, function: Callable, tasks: Sequence[Errand]) -> list[Any]:
        """function(share, *arguments) for each task. A worker takes one at a time, so that it fits."""
        waiting, results, tries = dict(enumerate(tasks)), {}, Counter[int]()
        while waiting:
            wave = {task.address: number for number, task in reversed(waiting.items())}.values()
            done, loss = self._run_together(function, {number: waiting[number] for number in wave})
            results.update(done)
            waiting = {number: task for number, task in waiting.items() if number not in done}
            if lost := [number for number in wave if number not in done]:
                tries.update(lost)
                if max(tries.values()) >= _MOST_TRIES:
                    raise RuntimeError(
                        f"{_MOST_TRIES} Dask workers in a row were lost on the same task. "
                        "If they ran out of memory, lower the Dask setting gpuboruta.worker-memory."
                    ) from loss
                for number in lost:
                    self._held.pop(waiting[number][:2], None)
                owners = self.owners()
                for number, task in waiting.items():
                    if task.address not in (alive := owners[task.share]):
                        waiting[number] = task._replace(address=alive[number % len(alive)])
        return [results[number] for number in range(len(tasks))]

    def _run_together(
        self, function: Callable, tasks: dict[int, Errand]
    ) -> tuple[dict[int, Any], BaseException | None]:
        """The results of the tasks whose workers lived, and what became of another."""
        futures, results, loss = {}, {}, None
        try:
            for number, (share, address, arguments) in tasks.items():
                try:
                    if (share, address) not in self._held:
                        self._held[share, address] = self.placers[share](address)
                    futures[number] = self.submit(address, function, self._held[share, address], *arguments)
                except _LOST as error:
                    loss = error
            try:
                self._wait(list(futures.values()))  # unlike gather, it is quiet after Ctrl-C
                return self.client.gather(futures), loss
            except _LOST:
                for number, future in futures.items():
                    try:
                        results[number] = future.result()
                    except _LOST as error:
                        loss = error
                return results, loss
        finally:
            for future in futures.values():
                future.release()  # a traceback would keep it, and the share that it needs

    def _wait(self, futures: list[Future]) -> None:
        with self.client.as_current():
            wait(futures)

    def _refresh(self) -> None:
        while not (alive := self.client.nthreads()):
            patience = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
            try:
                self.client.submit(int, pure=False).result(patience)  # a task makes an adaptive cluster grow
            except TimeoutError:
                raise RuntimeError(f"The Dask cluster has had no worker for {patience:g} seconds.") from None
        self.threads = {address: alive[address] for address in [*self.threads, *alive] if address in alive}


def _usable(client: Any) -> Client:
    if client is None:
        try:
            client = get_client()
        except ValueError:
            raise ValueError(
                "X is a Dask collection: pass client=distributed.Client(...), or fit on X.compute()."
            ) from None
    if not isinstance(client, Client):
        raise TypeError(f"client must be a distributed.Client, not {type(client).__name__}.")
    if client.asynchronous or client.status != "running":
        raise ValueError("client must be connected, and not asynchronous.")
    return client


def _large_graphs() -> AbstractContextManager:
    """The target travels inside tasks on purpose: unlike scattered data, they outlive a worker."""
    return dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"})
