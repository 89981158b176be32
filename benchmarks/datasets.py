"""The real tables, found through GPUBORUTA_DATA, and generated ones."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

N_RELEVANT = 20
BANK_RELEVANT = {
    "age",
    "contact",
    "day",
    "duration",
    "housing",
    "loan",
    "month",
    "pdays",
    "poutcome",
    "previous",
}
_CSV_FILES = {
    "ozone": ("ozone.csv", ",", "V4"),
    "bank": ("bank.csv", ";", "y"),
    "stroke": ("healthcare-dataset-stroke-data.csv", ",", "stroke"),
    "products": ("existingproductattributes2017.csv", ",", "Volume"),
    "colon": ("alon_colon.csv.gz", ",", "class"),
}


def available() -> bool:
    return bool(os.environ.get("GPUBORUTA_DATA"))


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """A table as published, and its target. Ozone has its complete rows only."""
    folder = Path(os.environ["GPUBORUTA_DATA"])
    if name == "madelon":
        X = pd.read_csv(folder / "madelon_train.data.gz", sep=r"\s+", header=None)
        y = pd.read_csv(folder / "madelon_train.labels", header=None)[0]
        return X.rename(columns=lambda column: f"V{column + 1}"), y
    if name in ("veteran", "pbc"):
        frame = pd.read_csv(folder / f"{name}.csv")
        return frame.drop(columns=["time", "status"]), frame[["time", "status"]]
    file, separator, target = _CSV_FILES[name]
    frame = pd.read_csv(folder / file, sep=separator)
    frame = frame.dropna() if name == "ozone" else frame
    return frame.drop(columns=target), frame[target]


def generated(rows: int, columns: int, classes: int = 2, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Standard normal columns, of which the first 20 are relevant. No classes means regression."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns), dtype=np.float32)
    y = X[:, :16].sum(axis=1) + 2 * X[:, 16] * X[:, 17] + 2 * abs(X[:, 18]) + 2 * np.sin(2 * X[:, 19])
    y = y + rng.standard_normal(rows)
    return X, np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y) if classes else y
