"""Some rows of a table or a vector, in the container they came in, which a user's model may rely on."""

from typing import Any

import numpy as np
import pandas as pd

from gpuboruta.table import array_module, move
from gpuboruta.table.arrays import library_of


def take_rows(data: Any, rows: np.ndarray) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    if isinstance(data, dict):
        return pd.DataFrame(data).iloc[rows]
    if isinstance(data, list | tuple | range):
        return [data[row] for row in rows]
    if library_of(data) == "pyarrow":
        return data.take(rows)
    return (data.tocsr() if hasattr(data, "tocsr") else data)[move(rows, array_module(data))]
