"""Parquet and Feather."""

from __future__ import annotations

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.files.formats import PARQUET_SUFFIXES
from gpuboruta.files.limits import check_columns, check_memory
from gpuboruta.files.sheet import ReadOptions, Sheet, unique_names

# Few of Arrow's functions take views, which Polars writes.
_WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
_ADVICE = "Save it as plain .csv."


def read_columnar(path: Path, _: ReadOptions) -> Sheet:
    with pa.OSFile(str(path)) as file:
        table = (_read_parquet if path.suffix.lower() in PARQUET_SUFFIXES else _read_feather)(path, file)
    table.validate(full=True)  # Arrow trusts a file's offsets, and crashes on damaged ones
    columns = [column.cast(_without_views(column.type)) for column in table.columns]
    return Sheet(pa.table(columns, names=unique_names(table.column_names)), table.column_names)


def _without_views(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    return _WITHOUT_VIEWS.get(kind, kind)


def _check_shape(path: Path, schema: pa.Schema, rows: int) -> int:
    """The bytes that the cells take, apart from the letters of text."""
    check_columns(len(schema))
    bits = sum(
        kind.bit_width if pa.types.is_primitive(kind) and kind != pa.null() else 32 for kind in schema.types
    )
    check_memory(path, rows * bits // 8, _ADVICE)
    return rows * bits // 8


def _read_parquet(path: Path, file: pa.NativeFile) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file)
    schema, metadata = parquet.schema_arrow, parquet.metadata
    needed = _check_shape(path, schema, metadata.num_rows)
    unpacked = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    check_memory(path, unpacked, _ADVICE)
    # A text is stored once however often it repeats, so it is measured before it is spelled out.
    text_types = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary(), *_WITHOUT_VIEWS)
    texts = [field.name for field in schema if field.type in text_types]
    table = ParquetFile(file, metadata=metadata, read_dictionary=texts).read()
    for column, kind in zip(table.columns, schema.types, strict=True):
        for chunk in column.chunks if column.type != kind else ():
            needed += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices), min_count=0).as_py()
    check_memory(path, needed, _ADVICE)
    columns = [
        column.cast(_without_views(kind)) for column, kind in zip(table.columns, schema.types, strict=True)
    ]
    return pa.table(columns, names=schema.names)


def _read_feather(path: Path, file: pa.NativeFile) -> pa.Table:
    from pyarrow.dataset import IpcFileFormat

    reader = pa.ipc.open_file(file)
    _check_shape(path, reader.schema, IpcFileFormat().make_fragment(file).count_rows())
    batches, needed = [], 0
    for at in range(reader.num_record_batches):
        batches.append(reader.get_batch(at))
        needed += batches[-1].get_total_buffer_size()
        check_memory(path, needed, _ADVICE)
    return pa.Table.from_batches(batches, reader.schema)
