"""How work is laid on a device. Nothing here changes a result."""

from dataclasses import dataclass

from gpuboruta.forest.base import LIMB_BITS, SHARE_BITS
from gpuboruta.forest.cuda.runtime import Defines

LEVELS = 8  # launched between two looks at the queue; even, so that the queue's halves line up again
PLANE = 257  # words in one histogram, as in node.cuh
_GINI_SMALL_BLOCKS = 5  # leaves 96 registers a thread, for a cut that waits to be settled


@dataclass(frozen=True)
class LaunchShape:
    small_rows: int = 48  # a multiple of 8, at most 128: up to here a warp finishes a subtree
    small_warps: int = 4
    small_blocks: int = 8  # per multiprocessor, which bounds a thread's registers
    most_threads: int = 512  # on one large node
    large_blocks: int = 2  # of that size per multiprocessor
    node_threads: int = 128  # on a large node, where there are enough nodes to fill the device
    planes: int = 22  # histograms per block
    score_threads: int = 512
    staged_width: int = 256  # the longest row that scoring copies to shared memory; below 384, for 48 KB
    by_row: bool | None = None  # the round table's layout; None decides from its shape

    @classmethod
    def for_architecture(cls, architecture: int) -> "LaunchShape":
        """A T4 (75) and a P100 (60) have shared memory for four small blocks, and need more registers."""
        return cls() if architecture >= 80 else cls(small_blocks=4, most_threads=448)

    def program(self, many_classes: bool, in_place: bool = False) -> tuple[str, Defines]:
        defines = {
            "SMALL_ROWS": self.small_rows,
            "SMALL_WARPS": self.small_warps,
            "SMALL_BLOCKS": min(self.small_blocks, _GINI_SMALL_BLOCKS) if many_classes else self.small_blocks,
            "LARGE_THREADS": self.most_threads,
            "LARGE_BLOCKS": 1 if many_classes else self.large_blocks,
            "SCORE_THREADS": self.score_threads,
            "IN_PLACE": int(in_place),
            "LEVELS": LEVELS,
            "SHARE_BITS": SHARE_BITS,
            "LIMB_BITS": LIMB_BITS,
        }
        return f"{'gini' if many_classes else 'variance'}.cuh grow.cu score.cu", tuple(defines.items())
