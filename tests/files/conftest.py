import pytest

from gpuboruta.files import ReadOptions, read_sheet, read_values
from tests.cli.conftest import gpuboruta  # noqa: F401 (a fixture)


@pytest.fixture
def read(tmp_path):
    """Saves the content, unless it is None, and gives its values as a fit would see them."""

    def read(content, name="table.csv", **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        sheet = read_sheet(path, ReadOptions(**options))
        values = read_values(sheet, sheet.names, ReadOptions(**options))
        read.notes = " ".join(sheet.notes + values.notes)
        return values.table.to_pydict()

    return read
