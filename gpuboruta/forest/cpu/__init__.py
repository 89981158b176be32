"""The Numba twin of the CUDA forest: another schedule, the same integers.

forest.py shares trees out among threads. In trees.py a thread draws a tree's rows, grows it (grow.py) and
scores it (score.py); those two open with worked examples. records.py says how rows and nodes are packed.
"""
