"""Peers that are R packages."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd


def run_in_r(package: str, code: str, table: pd.DataFrame) -> str | None:
    """What the code prints, given `table`. It times itself, so starting R and reading do not count."""
    rscript = shutil.which("Rscript")
    if not rscript or subprocess.run([rscript, "-e", f"library({package})"], capture_output=True).returncode:
        print(f"  (R's {package} is not installed: skipped)")
        return None
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        reading = 'table <- read.csv("table.csv", na.strings = "", stringsAsFactors = TRUE)'
        Path(folder, "peer.R").write_text(f"library({package})\n{reading}\n{code}")
        return subprocess.run(
            [rscript, "peer.R"], cwd=folder, capture_output=True, check=True, text=True
        ).stdout
