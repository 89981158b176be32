"""The forest as CUDA kernels, each beside its launcher."""
