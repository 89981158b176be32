"""Tables in files: read them as they are, interpret them for a fit, and write them back unchanged."""

from gpuboruta.files.decoded import list_sheets
from gpuboruta.files.filling import fill_gaps
from gpuboruta.files.reading import read_sheet
from gpuboruta.files.sheet import FileError, ReadOptions, Sheet
from gpuboruta.files.values import Values, read_values
from gpuboruta.files.writing import check_format, write_sheet, write_sheets

__all__ = [
    "FileError",
    "ReadOptions",
    "Sheet",
    "Values",
    "check_format",
    "fill_gaps",
    "list_sheets",
    "read_sheet",
    "read_values",
    "write_sheet",
    "write_sheets",
]
