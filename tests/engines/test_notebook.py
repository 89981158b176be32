import os
import subprocess
import sys
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

nbformat = pytest.importorskip("nbformat")

NOTEBOOK = Path(__file__).parents[2] / "examples" / "kaggle.ipynb"


def test_the_notebook_runs(tmp_path):
    nbclient = pytest.importorskip("nbclient")
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbformat.validate(notebook)
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))
    assert " passed, 0 failed" in printed
    assert printed.count("['dose', 'a', 'b', 'site']") == (2 if "Skipped: cuML" in printed else 3)


def _wheel(folder, name, version, needs=""):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
        return wheel.filename


@pytest.mark.parametrize(("needed", "installs"), [("1.0", True), ("2.0", False)])
def test_installing_offline_never_replaces_a_package(tmp_path, needed, installs):
    if (pip := find_spec("pip")) is None:
        pytest.skip("needs pip")
    attached, home = tmp_path / "input" / "wheels", tmp_path / "venv"
    attached.mkdir(parents=True)
    venv.create(home, symlinks=True)
    site = home / "lib" / f"python{sys.version_info.major}.{sys.version_info.minor}" / "site-packages"
    (site / "pip").symlink_to(Path(pip.origin).parent)
    zipfile.ZipFile(_wheel(tmp_path, "preinstalled", "1.0")).extractall(site)
    _wheel(attached, "preinstalled", "2.0")
    _wheel(attached, "absent", "1.0")
    _wheel(attached, "gpuboruta", "1.0", f"Requires-Dist: preinstalled>={needed}\nRequires-Dist: absent\n")

    cell = next(cell.source for cell in nbformat.read(NOTEBOOK, 4).cells if cell.cell_type == "code")
    script = cell.replace("/kaggle/input", str(attached.parent)) + "\nimport gpuboruta, absent"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run = subprocess.run(
        [home / "bin" / "python", "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (run.returncode == 0) == installs, run.stderr
    assert installs or b"ResolutionImpossible" in run.stderr
    assert [path.name for path in site.glob("preinstalled-*")] == ["preinstalled-1.0.dist-info"]
