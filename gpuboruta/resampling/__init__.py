"""How far a selection can be trusted."""

from gpuboruta.report.stability import Stability, stability_index
from gpuboruta.resampling.repeating import stability

__all__ = ["Stability", "stability", "stability_index"]
