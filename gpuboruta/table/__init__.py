"""Frames and arrays in; typed columns, names, target and task out."""

from gpuboruta.table.arrays import Array, array_module, count_codes, move, on_host, to_host
from gpuboruta.table.columns import Kind
from gpuboruta.table.tables import Table, as_table, take_columns
from gpuboruta.table.target import Target, read_target, read_vector, read_weights

__all__ = [
    "Array",
    "Kind",
    "Table",
    "Target",
    "array_module",
    "as_table",
    "count_codes",
    "move",
    "on_host",
    "read_target",
    "read_vector",
    "read_weights",
    "take_columns",
    "to_host",
]
