"""A script that has a library decode a workbook or a statistics file into lists of cells.

It runs in a process of its own, which can be ended: calamine fills in the whole grid up to a sheet's
farthest cell, which can take gigabytes. It imports nothing of this package, so that it starts quickly.
"""

import pickle
import re
import sys
from pathlib import Path
from typing import Any


def sheet_names(path: Path) -> dict[str, bool]:
    """Each worksheet, and whether it is visible."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with CalamineWorkbook.from_path(str(path)) as book:
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in worksheets}


def largest_sheet(path: Path, names: list[str]) -> tuple[str, list[list[Any]]]:
    """The name of the sheet with the most values, and those of its columns that hold any."""
    from python_calamine import CalamineWorkbook, CellError

    def columns_of(name: str) -> tuple[str, list[list[Any]]]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        used = (column for column in zip(*rows, strict=True) if column.count(None) < len(column))
        return name, [[cell.value if type(cell) is CellError else cell for cell in column] for column in used]

    with CalamineWorkbook.from_path(str(path)) as book:
        return max(
            map(columns_of, names),
            key=lambda found: sum(len(cells) - cells.count(None) for cells in found[1]),
        )


def variables(path: Path, encoding: str | None) -> list[tuple[str, list[Any], dict[Any, str], set[Any]]]:
    """Each variable's name, values, value labels, and the values that are declared missing."""
    suffix = path.suffix.lower()
    if suffix == ".arff":
        return _arff_variables(path, encoding)
    import pyreadstat

    reader = getattr(pyreadstat, "read_" + {".zsav": "sav", ".xpt": "xport"}.get(suffix, suffix[1:]))
    wishes: dict[str, Any] = {} if suffix == ".por" else {"encoding": encoding}
    if suffix not in (".por", ".xpt"):
        wishes["user_missing"] = True
    columns, about = reader(str(path), output_format="dict", **wishes)
    labels = about.value_labels
    if suffix == ".sas7bdat" and (catalog := path.with_suffix(".sas7bcat")).is_file():
        labels = pyreadstat.read_sas7bcat(str(catalog), encoding=encoding, output_format="dict")[
            1
        ].value_labels
    found = []
    for name, values in columns.items():
        # Stata's .a and SAS's .A come as letters among the numbers.
        is_text = about.readstat_variable_types[name] == "string"
        gaps = set() if is_text else {value for value in values if isinstance(value, str)}
        for span in about.missing_ranges.get(name, ()):
            gaps |= {value for value in set(values) - {None} if span["lo"] <= value <= span["hi"]}
        found.append((name, list(values), labels.get(about.variable_to_label.get(name), {}), gaps))
    return found


def _arff_variables(path: Path, encoding: str | None) -> list[Any]:
    import arff

    # The library would cut the fraction off an `integer`, which ARFF allows. It knows no `date` and no tabs.
    def supported(found: re.Match[str]) -> str:
        kind = {"integer": "real", "date": "string"}.get(found[2].split()[0].lower(), found[2])
        return f"@attribute {found[1]} {kind}"

    declaration = r"""(?im)^[ \t]*@attribute\s+('[^'\n]*'|"[^"\n]*"|\S+)[ \t]+(\S.*)$"""
    content = arff.loads(re.sub(declaration, supported, path.read_text(encoding or "utf-8-sig")))
    return [
        (
            name,
            [row[at] for row in content["data"]],
            {level: level for level in kind} if isinstance(kind, list) else {},
            set(),
        )
        for at, (name, kind) in enumerate(content["attributes"])
    ]


if __name__ == "__main__":
    job, arguments = pickle.load(sys.stdin.buffer)
    answer: tuple[Any, str | None, bool]
    try:
        answer = globals()[job](*arguments), None, False
    except Exception as error:
        answer = None, str(error) or type(error).__name__, isinstance(error, UnicodeError)
    pickle.dump(answer, sys.stdout.buffer)
