from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

from gpuboruta.cli import main

Ran = namedtuple("Ran", "status out err")


@pytest.fixture
def gpuboruta(capsys, tmp_path, monkeypatch):
    """Runs the command in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def patients(tmp_path):
    """A file in which dose and ward decide the outcome."""
    random = np.random.default_rng(0)
    rows = 150
    frame = pd.DataFrame(
        {
            "id": [f"{number:05}" for number in random.permutation(rows)],
            "dose": [f"{value:.2f}" for value in random.uniform(0, 10, rows)],
            "ward": random.choice(["north", "東棟"], rows),
            "<b>noise</b>": random.integers(0, 9, rows),
        }
    )
    healed = frame.dose.astype(float) + 5 * (frame.ward == "north") > 7.5
    frame["Outcome"] = np.where(healed, "healed", "ill")
    frame.loc[[3, 4], "Outcome"] = ""
    frame.loc[[7, 8, 9], "dose"] = "N/A"
    frame.to_csv(tmp_path / "patients.csv", index=False)
    return tmp_path / "patients.csv"
