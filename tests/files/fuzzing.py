"""Damage small tables at random. Each must be read and written back, or refused with a `FileError`.

`python -m tests.files.fuzzing SECONDS [FIRST_SEED]` runs for longer, under caps on memory and time.
"""

import csv
import random
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

from gpuboruta.files import FileError, ReadOptions, read_sheet, read_values, write_sheet

CELLS = [
    "1|2.5|-3|1e5|0|007|2E999|99999999999999999999|inf|.|1.|0x1F|1.50|1.5",
    "1,5|1.234|1,234|1 234,5|12'345|(4)|5-|$5|5%|5 kg|−2|１２|٣|²",  # noqa: RUF001
    "2024-03-14|31/12/99|01/02/2024|1.2.10|0000-00-00|9999-12-31 23:59:59.9999999|3 May 24|1/2/24 1:00 pm",
    'a|EU|NA||None|Total|#N/A|a "b"|x\ny|=1|yes|é|Source: me',
]
SPLINTERS = [*'",;\t| \r\n\0#-.', '""', "\r\n", "\ufeff", "sep=;\n", "\n\n", "Total", "9" * 400, "é"]
OPTIONS = [
    *[{}] * 12,
    *({"delimiter": mark} for mark in ",; ^\\]"),
    *({"header_row": row} for row in (0, 1, 3)),
    *({"encoding": name} for name in ("cp1252", "utf-16", "hex")),
    {"quotes": "literal"},
    {"decimal": ","},
    {"dates": "mdy"},
    {"na": ["0", "a"]},
    {"text": ["c0"]},
]


def damaged_table(chance):
    pools = [chance.choice(CELLS).split("|") for _ in range(chance.randint(1, 4))]
    pools = [chance.sample(pool, chance.randint(1, 3)) for pool in pools] + [list(map(str, range(50)))]
    rows = [[f"c{at}" for at in range(len(pools))]]
    rows += [[chance.choice(pool) for pool in pools] for _ in range(chance.choice([1, 3, 6, 40]))]
    mark = chance.choice(",,;\t| ")
    special = set(mark + '"\n')
    text = "".join(
        mark.join('"' + cell.replace('"', '""') + '"' if special & set(cell) else cell for cell in row) + "\n"
        for row in rows
    )
    for _ in range(chance.choice([0, 0, 1, 2, 6])):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(SPLINTERS) + text[at + chance.choice([0, 0, 1, 30]) :]
    data = text.encode(chance.choice(["utf-8"] * 8 + ["utf-8-sig", "utf-16"]))
    return data[: chance.randrange(len(data))] if chance.random() < 0.1 else data


def attempt(seed, folder):
    chance = random.Random(seed)
    (folder / "in.csv").write_bytes(damaged_table(chance))
    options = ReadOptions(**chance.choice(OPTIONS))
    try:
        sheet = read_sheet(folder / "in.csv", options)
        write_sheet(sheet, sheet.names, folder / "out.tsv", options)
        with (folder / "out.tsv").open(newline="", encoding="utf-8-sig") as file:
            written = list(csv.reader(file, delimiter="\t"))[1:]
        assert written == [list(row.values()) for row in sheet.cells.to_pylist()]
        write_sheet(sheet, sheet.names, folder / chance.choice(["out.feather"] * 5 + ["out.xlsx"]), options)
        read_values(sheet, sheet.names, options)
    except FileError as error:
        if "Cannot write" in error.cause or "cannot be read:" in error.cause:  # a library's words, not ours
            raise
        return "refused"
    return "read"


if __name__ == "__main__":
    import faulthandler
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    outcomes, end = Counter(), time.monotonic() + float(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        for seed in count(int(sys.argv[2]) if sys.argv[2:] else 0):
            if time.monotonic() > end:
                break
            faulthandler.dump_traceback_later(10, exit=True)
            try:
                outcomes[attempt(seed, Path(scratch))] += 1
            except Exception as error:
                outcomes["failed"] += 1
                print(f"Seed {seed}: {error!r:.200}")
    print(dict(outcomes))
