"""Minimum redundancy, maximum relevance."""

from gpuboruta.mrmr.dropin import mrmr_classif, mrmr_regression
from gpuboruta.mrmr.estimator import MRMR

__all__ = ["MRMR", "mrmr_classif", "mrmr_regression"]
