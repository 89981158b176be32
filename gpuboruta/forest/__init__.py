"""Binning, shadows and trees: CUDA kernels with their launchers, and their Numba twin."""
