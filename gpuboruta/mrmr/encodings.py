"""The target encodings behind `cat_features`, fitted on all rows to give mrmr-selection's picks."""

from collections.abc import Hashable, Sequence

import pandas as pd
from scipy.special import expit

from gpuboruta.core.parameters import check_parameters, one_of
from gpuboruta.table import Table, Target, to_host


def _leave_one_out(y: pd.Series, codes: pd.Series) -> pd.Series:
    levels = y.groupby(codes)
    others = levels.transform("count") - 1
    return ((levels.transform("sum") - y) / others).where(others > 0, y.mean())


def _shrunk(y: pd.Series, codes: pd.Series, trust: pd.Series) -> pd.Series:
    return y.mean() + trust * (y.groupby(codes).transform("mean") - y.mean())


def _target(y: pd.Series, codes: pd.Series) -> pd.Series:
    return _shrunk(y, codes, expit((y.groupby(codes).transform("count") - 20) / 10))


def _james_stein(y: pd.Series, codes: pd.Series) -> pd.Series:
    n_levels = codes.nunique(dropna=False)
    if n_levels in (1, len(y)):
        return pd.Series(y.mean(), index=y.index)
    within = y.groupby(codes).transform("var").fillna(0)
    return _shrunk(y, codes, (1 - within / (y.var() + within) * (n_levels - 3) / (n_levels - 1)).clip(0, 1))


ENCODINGS = {"leave_one_out": _leave_one_out, "james_stein": _james_stein, "target": _target}


def encode_on_all_rows(
    table: Table, target: Target, names: Sequence[Hashable], encoding: str
) -> pd.DataFrame:
    """A frame with those columns encoded; a missing value stays missing."""
    check_parameters({"cat_encoding": encoding}, cat_encoding=one_of(*ENCODINGS))
    names = [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if name not in table.names]:
        raise ValueError(f"cat_features names columns that X does not have: {unknown}.")
    frame = table.to_pandas()
    y = pd.Series(to_host(target.values), dtype=float)
    for name in names:
        codes = pd.Series(to_host(table.sort_keys([table.names.index(name)])[0]))
        frame[name] = ENCODINGS[encoding](y, codes).where(codes.notna()).to_numpy()
    return frame
