"""Random tables go through the commands in every format and dialect, written and read by other libraries."""

import bz2
import csv
import datetime
import gzip
import io
import lzma
import random
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import arff
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import pytest

ROWS = 40
TEXTS = [
    ["02134", "00501", "2134", "10001"],
    ["250.0", "250.00", "401.1", "401.10"],
    ["1E5", "10E4", "12E3", "2E999"],
    ["9007199254740993", "9007199254740992", "12345678901234567890"],
    ["0.1", "-2.50", "1e-07", "0.30000000000000004", "12"],
    ["5%", "12.5%", "100%"],
    ["$5", "€6", "¥700"],
    ["2024-03-14", "2023-12-01"],
    ["a,b", "c;d", "e|f", "g\th", " i "],
    ['12" pipe', '"quoted"', "two\nlines", "it's"],
    ["=1+1", "'=1+1", "@x", "+31 20", "-"],
    ["Nº1", "m²", "m2", "東棟", "é"],
    ["EU", "AS", "None", "true"],
]
TYPED = [
    [0.1, 0.1 + 0.2, -1e-300, 1.234, 1e22],
    [1, 0, -7, 10001],
    [datetime.datetime(2024, 3, 14, 9, 30), datetime.datetime(1999, 1, 2)],
]
PACKERS = {
    "": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
TYPED_FORMATS = (".parquet", ".feather", ".xlsx", ".dta", ".sav", ".arff")
OUTPUTS = (".tsv", ".parquet", ".feather", ".xlsx")


def random_table(chance, pools):
    table = {
        f"c{at}": [None if chance.random() < 0.1 else chance.choice(pool) for _ in range(ROWS)]
        for at, pool in enumerate(chance.sample(pools, 5))
    }
    return table | {name: [chance.randrange(1, 50) for _ in range(ROWS)] for name in "xy"}


def save_text(chance, table):
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=chance.choice(",;\t|"),
        lineterminator=chance.choice(["\n", "\r\n"]),
        quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    )
    writer.writerows(chance.choice([[], [["A title"], []]]))
    writer.writerows([table, *zip(*table.values(), strict=True)])
    data = text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
    path = Path("t.csv" + (packing := chance.choice([*PACKERS, ".zip"])))
    if packing == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("t.csv", data)
    else:
        path.write_bytes(PACKERS[packing](data))
    return path


def save_typed(table, path):
    frame = pd.DataFrame(table)
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [list(table), *zip(*table.values(), strict=True)]:
            book.active.append(row)
        for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        book.save(path)
    elif path.suffix == ".arff":
        kinds = [(name, "REAL" if frame[name].dtype.kind in "if" else "STRING") for name in table]
        rows = list(zip(*table.values(), strict=True))
        path.write_text(arff.dumps({"relation": "t", "attributes": kinds, "data": rows}), encoding="utf-8")
    elif path.suffix in (".dta", ".sav"):
        getattr(pyreadstat, f"write_{path.suffix[1:]}")(frame, path)
    else:
        (pa.parquet.write_table if path.suffix == ".parquet" else pa.feather.write_feather)(
            pa.table(table), path
        )
    return path


def load(path):
    if path.suffix == ".tsv":
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.reader(file, delimiter="\t"))
    elif path.suffix == ".xlsx":
        page = openpyxl.load_workbook(path).active
        assert "f" not in {cell.data_type for row in page for cell in row}
        rows = list(page.values)
    else:
        return (pa.parquet if path.suffix == ".parquet" else pa.feather).read_table(path).to_pydict()
    return {name: list(cells) for name, *cells in zip(*rows, strict=True)}


def is_same(old, new, is_typed, output):
    if old is None:
        return new in (None, "")
    if isinstance(old, datetime.datetime):
        return pd.Timestamp(new) == old
    if not isinstance(old, str):
        return float(new) == old
    if is_typed and output == ".tsv" and old.lstrip("'")[0] in "=+@":
        return new == "'" + old
    if isinstance(new, str) or is_typed:
        return new == old
    return Decimal(repr(new)) == Decimal(old) and not re.match(r"0\d", old)


@pytest.mark.parametrize("command", ["select", "impute"])
@pytest.mark.parametrize("seed", range(48))
def test_every_cell_comes_back(gpuboruta, command, seed):
    chance, output = random.Random(seed), OUTPUTS[seed % 4]
    is_typed = seed < 4 * len(TYPED_FORMATS)
    table = random_table(chance, TEXTS + TYPED * is_typed)
    source = save_typed(table, Path("t" + TYPED_FORMATS[seed // 4])) if is_typed else save_text(chance, table)
    if source.suffix == ".xlsx":  # openpyxl has rounded the numbers
        table = load(source)
    if source.suffix == ".sav":  # the format pads text with spaces
        table = {
            name: [cell.rstrip(" ") if isinstance(cell, str) else cell for cell in table[name]]
            for name in table
        }
    if command == "select":
        options = ("--method", "mrmr", "-k", 1, "--keep", "c0,c1,c2,c3,c4", "--output", f"out-1{output}")
    else:
        options = ("-m", 1, "--seed", 0, "--output", f"out{output}")
    ran = gpuboruta(command, source, "--target", "y", "--engine", "cpu", *options)
    assert ran.status == 0, ran.err

    written = load(Path(f"out-1{output}"))
    assert list(written) == list(table)
    for name, cells in table.items():
        pairs = list(zip(cells, written[name], strict=True))
        kept = {(old, new) for old, new in pairs if old is not None or command == "select"}
        assert [pair for pair in kept if not is_same(*pair, is_typed, output)] == []
        assert len({new for _, new in kept}) == len({old for old, _ in kept})
        assert set(written[name]) <= {new for _, new in kept} | {None, ""}


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_empty_rows_stay_and_are_not_filled(gpuboruta, name):
    table = {
        column: [None if row == 5 else row * step % 11 for row in range(ROWS)]
        for column, step in (("x", 2), ("y", 3))
    }
    if name == "t.csv":
        pd.DataFrame(table, dtype="Int64").to_csv(name, index=False)
    else:
        save_typed(table, Path(name))
    gpuboruta("select", name, "--target", "y", "--method", "mrmr", "-k", 1, "--output", "out.parquet")
    assert "1 empty row(s)" in gpuboruta("impute", name, "-m", 1, "--output", "out.parquet").err
    assert load(Path("out.parquet")) == load(Path("out-1.parquet")) == table
