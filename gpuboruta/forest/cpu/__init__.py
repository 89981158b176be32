"""The Numba twin of the CUDA forest: another schedule, the same integers.

Numba's cache watches only the file of a cached function. After editing any file here, touch
`trees.py` and `shadows.py`.
"""
