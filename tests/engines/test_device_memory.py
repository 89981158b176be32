import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from gpuboruta.core.device import free_memory


class Resource:
    def __init__(self, upstream=None):
        self.upstream_mr = upstream


class Pool(Resource):
    def pool_size(self):
        return 80


class Arena(Resource):
    pass


@pytest.mark.parametrize(
    ("allocator", "resource", "expected"),
    [
        ("rmm.allocators.cupy", Resource(), 10),
        ("rmm.allocators.cupy", Pool(Resource()), 90),
        ("rmm.allocators.cupy", Resource(Pool(Resource())), 90),
        ("rmm.allocators.cupy", Arena(Resource()), 100),
        ("cupy.cuda.memory", Pool(Resource()), 13),
    ],
)
def test_only_the_reserve_of_cupys_allocator_is_free(monkeypatch, allocator, resource, expected):
    resources = SimpleNamespace(
        get_current_device_resource=lambda: resource,
        PoolMemoryResource=Pool,
        ArenaMemoryResource=Arena,
        CudaAsyncMemoryResource=Arena,
    )
    monkeypatch.setitem(sys.modules, "rmm.mr", resources)
    card = SimpleNamespace(
        Device=lambda: SimpleNamespace(mem_info=(10, 100)),
        get_allocator=lambda: SimpleNamespace(__module__=allocator),
    )
    own_pool = SimpleNamespace(free_bytes=lambda: 3, get_limit=lambda: 0)
    assert free_memory(SimpleNamespace(cuda=card, get_default_memory_pool=lambda: own_pool)) == expected


@pytest.mark.gpu
@pytest.mark.skipif(find_spec("rmm") is None, reason="needs rmm")
def test_a_real_pool_takes_nothing_from_free_memory():
    script = """
import cupy, rmm
from rmm.allocators.cupy import rmm_cupy_allocator
from gpuboruta.core.device import free_memory
cupy.cuda.set_allocator(rmm_cupy_allocator)
reserve = cupy.cuda.Device().mem_info[0] // 2 // 256 * 256
rmm.reinitialize(pool_allocator=True, initial_pool_size=reserve)
assert free_memory(cupy) > cupy.cuda.Device().mem_info[0] + reserve // 2
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
