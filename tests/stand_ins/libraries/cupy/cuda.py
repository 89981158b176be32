"""A small imaginary card, whose name says what it is."""

from types import SimpleNamespace

NAME = "a stand-in for CuPy, on the CPU"
_FREE, _TOTAL = 2**32, 2**33


class Device:
    id, compute_capability, mem_info = 0, "75", (_FREE, _TOTAL)

    def __init__(self, device=None):
        self.attributes = {"MultiProcessorCount": 2, "MaxThreadsPerMultiProcessor": 128}

    def use(self):
        pass

    def synchronize(self):
        pass


runtime = SimpleNamespace(
    getDeviceCount=lambda: 1,
    getDeviceProperties=lambda _: {"name": NAME.encode(), "totalGlobalMem": _TOTAL, "major": 7, "minor": 5},
    driverGetVersion=lambda: 0,
    runtimeGetVersion=lambda: 0,
)


def get_allocator():
    return None


def get_default_memory_pool():
    return SimpleNamespace(free_bytes=lambda: 0, get_limit=lambda: 0)
