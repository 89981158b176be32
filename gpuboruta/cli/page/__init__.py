"""The local page: `gpuboruta select` for people who do not use a terminal."""
