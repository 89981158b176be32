"""The shim's counts, on kernels whose counts can be worked out by hand."""

import numpy as np
import pytest

from tests.forest.host_runtime import CountingRuntime
from tests.forest.twins import needs_compiler

pytestmark = needs_compiler

SOURCE = """
struct Fields { unsigned* words; unsigned stride, span, visits; };

extern "C" __global__ void reads(const Fields fields) {
  unsigned sum = 0;
  for (unsigned k = 0; k < fields.visits; k++)
    sum += fields.words[(k % fields.span * 64 + threadIdx.x) * fields.stride];
  if (sum) fields.words[0] = sum;
}

extern "C" __global__ void adds(const Fields fields) {
  __shared__ unsigned counter[1];
  atomicAdd(counter, 1u);
  __syncthreads();
  if (threadIdx.x % 4 == 0) atomicAdd(fields.words, 1u);
}
"""


class Runtime(CountingRuntime):
    def source(self, files, defines):
        return SOURCE


def count(kernel, stride=1, span=1, visits=1):
    """Of one block of two warps, whose cache holds 256 sectors."""
    runtime = Runtime(90, 2048, cache_per_warp=4096)
    words = runtime.xp.empty(2**16, np.uint32)
    words.fill(0)
    runtime.launch(
        "", (), kernel, (1,), 64, runtime.struct(words=words, stride=stride, span=span, visits=visits)
    )
    return runtime.counts[kernel]


@pytest.mark.parametrize(("stride", "requested", "missed"), [(0, 2, 1), (1, 8, 8), (8, 64, 64)])
def test_lanes_share_a_sector_and_warps_a_cache(stride, requested, missed):
    counts = count("reads", stride)
    assert (counts.instructions, counts.requested, counts.missed) == (2, requested, missed)


@pytest.mark.parametrize(("span", "missed"), [(2, 2 * 64), (5, 10 * 64)])
def test_a_second_read_is_missed_only_past_the_cache_s_size(span, missed):
    counts = count("reads", stride=8, span=span, visits=10)
    assert (counts.requested, counts.missed) == (10 * 64, missed)


def test_atomics_barriers_and_idle_lanes():
    counts = count("adds")
    assert (counts.shared_atomics, counts.global_atomics, counts.barriers) == (64, 16, 1)
    assert (counts.instructions, counts.busy_lanes, counts.requested) == (4, 64 + 16, 2)
