"""A table made ready: bins, repeated rows, dependence between rows, and a digest."""
