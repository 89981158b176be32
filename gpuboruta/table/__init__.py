"""Frames and arrays in; typed columns, names and target out. No other package tells containers apart."""

from gpuboruta.table.arrays import Array, array_module, count_codes, move, on_host, to_host
from gpuboruta.table.columns import Kind
from gpuboruta.table.tables import Table, as_table, take_columns, take_rows
from gpuboruta.table.target import (
    ClassTarget,
    NumberTarget,
    ResidualTarget,
    SurvivalTarget,
    Target,
    read_target,
)
from gpuboruta.table.vectors import read_groups, read_weights
