"""Multiple imputation, the pooling of its results, and a way to make gaps for experiments."""

from gpuboruta.impute.blanking import blank_cells
from gpuboruta.impute.imputer import MultipleImputer
from gpuboruta.impute.pooling import pool

__all__ = ["MultipleImputer", "blank_cells", "pool"]
