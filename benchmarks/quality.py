"""True and false confirmations on tables whose relevant columns are known, beside other methods.

The slow methods see only the first few tables of each design. With GPUBORUTA_STUDY_LOG set to a file,
results are kept there, so that the study can be run in parts.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import contenders
from benchmarks.designs import DESIGNS, PLAIN_DESIGNS
from benchmarks.timing import installed

FIRST_SEED = 1000  # constants were chosen on seeds below this


class Method(NamedTuple):
    select: Callable
    n_tables: int
    designs: dict = PLAIN_DESIGNS
    module: str = "gpuboruta"  # that it needs


METHODS = {
    "Boruta()": Method(contenders.ours, 40, DESIGNS),
    "t-test": Method(contenders.t_test, 40),
    "classic": Method(contenders.classic, 5),
    contenders.RELEASE: Method(contenders.released, 3),
    "BorutaPy": Method(contenders.borutapy, 1, module="boruta"),
    "boruta-fru": Method(contenders.fru, 1, module="boruta_fru"),
}


def study(methods: dict[str, Method], most_tables: int) -> pd.DataFrame:
    log = Path(os.environ.get("GPUBORUTA_STUDY_LOG", os.devnull))
    rows = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    done = {(row["method"], row["design"], row["seed"]) for row in rows}
    for method, (select, n_tables, designs, _) in methods.items():
        if select in (contenders.ours, contenders.classic, contenders.released):
            for name in ("3 plain, 200 x 20", "4 for 12 classes, 240 x 30"):  # compiled before the timing
                select(DESIGNS[name](np.random.default_rng(0)), 0)
        for seed in range(FIRST_SEED, FIRST_SEED + min(n_tables, most_tables)):
            for name in (name for name in designs if (method, name, seed) not in done):
                result = contenders.attempt(select, designs[name](np.random.default_rng(seed)), seed)
                rows.append({"method": method, "design": name, "seed": seed, **result})
                with log.open("a") as file:
                    print(json.dumps(rows[-1]), file=file)
    return pd.DataFrame(rows)


def show(rows: pd.DataFrame, in_totals: dict) -> None:
    rows = rows.assign(share=rows["false"] / (rows["true"] + rows["false"]).clip(lower=1))
    means = rows.groupby(["design", "method"])[["true", "share"]].mean()
    cells = means.apply(
        lambda m: "crashed" if m.isna().any() else f"{m['true']:.1f} / {m['share']:.0%}", axis=1
    )
    counts = rows.groupby("method")["seed"].nunique()
    methods = [method for method in METHODS if method in counts]
    print("| True columns / false share |", " | ".join(f"{name} ({counts[name]})" for name in methods), "|")
    for design in rows["design"].unique():
        print(f"| {design} |", " | ".join(cells.get((design, method), "") for method in methods), "|")
    plain = rows[rows["design"].isin(in_totals)].groupby(["method", "design"])[["share", "seconds"]].mean()
    overall = plain.groupby("method").agg({"share": "mean", "seconds": "sum"}).loc[methods]
    print(
        f"| False share, first {len(in_totals)} rows |",
        " | ".join(f"{share:.1%}" for share in overall["share"]),
        "|",
    )
    print(
        "| CPU seconds, a table of each |",
        " | ".join(f"{seconds:.3g}" for seconds in overall["seconds"]),
        "|",
    )


def main(quick: bool) -> None:
    methods = list(METHODS)[:2] if quick else [name for name in METHODS if installed(METHODS[name].module)]
    show(study({name: METHODS[name] for name in methods}, 4 if quick else 40), PLAIN_DESIGNS)
