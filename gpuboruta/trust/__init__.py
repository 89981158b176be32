"""How far a selection can be trusted."""

from gpuboruta.trust.repeating import stability
from gpuboruta.trust.result import Stability, stability_index

__all__ = ["Stability", "stability", "stability_index"]
