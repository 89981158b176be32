"""Loading cuML, and lending it a memory pool, with the caller's allocators left as they were."""

import inspect
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

OLDEST_RELEASE = (25, 12)  # the first with feature_importances_
_OLDEST_CAPABILITY = 70  # Volta
_FIRST_POOL_BYTES = 2**26

# RMM's allocator is process-wide, so one pool must not be taken away under another thread's fit.
_ALLOCATOR_LOCK = threading.Lock()


class Rapids:
    """The installed cuML, on the current device."""

    def __init__(self) -> None:
        if find_spec("cuml") is None:
            raise ImportError(
                "engine='cuml' needs RAPIDS: pip install cuml-cu12 (or cuml-cu13 for CUDA 13). "
                "engine='cuda' needs only CuPy."
            )
        cupy = import_module("cupy")
        self._device = cupy.cuda.Device()
        if obstacle := card_obstacle(self._device):
            raise RuntimeError(f"{obstacle}. Use engine='cuda'.")
        allocator = cupy.cuda.get_allocator()
        try:
            cuml = import_module("cuml")
        finally:
            cupy.cuda.set_allocator(allocator)  # the first import of cuML replaces it
        check_release(cuml.__version__)
        self.name = f"cuML {cuml.__version__}"
        self.classifier = cuml.ensemble.RandomForestClassifier
        self.regressor = cuml.ensemble.RandomForestRegressor
        self.takes_weights = "sample_weight" in inspect.signature(self.classifier.fit).parameters
        self._pool: Any = None

    @contextmanager
    def fitting(self) -> Iterator[None]:
        """Around a batch of fits. Each tree allocates its own workspace, which is slow without a pool."""
        resources = import_module("rmm.mr")
        self._device.synchronize()  # cuML reads the matrix on streams of its own
        with _ALLOCATOR_LOCK:
            found = resources.get_current_device_resource()
            if type(found) is resources.CudaMemoryResource:  # anything else is the caller's choice
                if self._pool is None:
                    self._pool = resources.PoolMemoryResource(found, _FIRST_POOL_BYTES)
                resources.set_current_device_resource(self._pool)
            try:
                yield
            finally:
                resources.set_current_device_resource(found)

    def enter_thread(self) -> None:
        """A new thread starts on device 0."""
        self._device.use()


def card_obstacle(device: Any) -> str | None:
    if int(device.compute_capability) < _OLDEST_CAPABILITY:
        return "RAPIDS does not run on cards older than Volta, such as the P100"
    return None


def check_release(version: str) -> None:
    if tuple(map(int, version.split(".")[:2])) < OLDEST_RELEASE:
        raise RuntimeError(
            f"cuML {version} gives no feature importances; they came in 25.12. "
            "Upgrade it, or use engine='cuda'."
        )
