"""Scores of one column at a time against the target."""

from gpuboruta.filters.scores import filter_scores

__all__ = ["filter_scores"]
