"""Interleaved timing, so that a busy moment costs every contender alike."""

import os
import sys
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import psutil

from gpuboruta.core.device import probe_gpu

ENGINE_VARIABLE = "GPUBORUTA_BENCHMARK_ENGINE"
PATIENCE = 150  # seconds of warm laps, after which a comparison starts no more


def engines() -> list[str]:
    """Those to time, the GPU first."""
    if chosen := os.environ.get(ENGINE_VARIABLE):
        return [chosen]
    return ["cuda", "cpu"] if probe_gpu().works else ["cpu"]


def installed(module: str) -> bool:
    """Whether a peer can be imported. Says so where it cannot."""
    if find_spec(module) is None:
        print(f"({module} is not installed: skipped)")
    return find_spec(module) is not None


def compare(title: str, contenders: dict[str, Callable[[], Any]], repeats: int = 3) -> dict[str, float]:
    """Print each contender's first (cold) and median warm time, and its ratio to the first contender's.

    Memory is the first run's peak above where it began, on the host and in CuPy's pool. The last
    column is what the contender returned, so that a fast wrong answer shows.
    """
    print(f"\n{title}", flush=True)
    cold = {name: watched(run) for name, run in contenders.items()}
    laps = np.empty((0, len(contenders)))
    while len(laps) < max(1, repeats) and laps.sum() < PATIENCE:
        laps = np.vstack([laps, [timed(run)[0] for run in contenders.values()]])
    for (name, (seconds, host, device, answer)), times in zip(cold.items(), laps.T, strict=True):
        ratios = times / laps[:, 0]
        print(
            f"  {name:<22} cold {seconds:9.4f} s  warm {np.median(times):9.4f} s  "
            f"x{np.median(ratios):<7.2f} ({ratios.min():.2f} to {ratios.max():.2f} in {len(laps)})  "
            f"{host / 1e6:6.0f} MB host {device / 1e6:6.0f} MB GPU  {str(answer)[:110]}",
            flush=True,
        )
    return dict(zip(contenders, np.median(laps, axis=0).tolist(), strict=True))


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = run()
    if _device_bytes():
        sys.modules["cupy"].cuda.Device().synchronize()
    return time.perf_counter() - start, answer


def _device_bytes(kind: str = "total_bytes") -> int:
    pool = getattr(sys.modules.get("cupy"), "get_default_memory_pool", None)
    return getattr(pool(), kind)() if pool else 0


def watched(run: Callable[[], Any]) -> tuple[float, int, int, Any]:
    """Seconds, the peak bytes above the start on the host and on the device, and the answer."""
    process, done = psutil.Process(os.getpid()), threading.Event()
    samples = [(process.memory_info().rss, _device_bytes("used_bytes"))]

    def sample() -> None:
        while not done.wait(0.005):
            samples.append((process.memory_info().rss, _device_bytes("used_bytes")))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        seconds, answer = timed(run)
    finally:
        done.set()
        sampler.join()
    host, device = np.max(samples, axis=0) - samples[0]
    return seconds, host, device, answer
