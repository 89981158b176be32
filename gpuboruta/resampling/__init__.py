"""How far a selection can be trusted."""

from gpuboruta.resampling.repeating import stability
from gpuboruta.resampling.result import Stability, stability_index

__all__ = ["Stability", "stability", "stability_index"]
