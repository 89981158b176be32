"""Searches for the subset of columns that scores best."""

from gpuboruta.search.estimator import SubsetSearch

__all__ = ["SubsetSearch"]
