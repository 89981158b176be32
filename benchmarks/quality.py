"""True and false confirmations on tables whose relevant columns are known, beside other methods.

The slow methods see only the first few tables of each design. With GPUBORUTA_STUDY_LOG set to a file,
results are kept there, so that the study can be run in parts.
"""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import contenders
from benchmarks.designs import DESIGNS, PLAIN_DESIGNS
from benchmarks.timing import installed

FIRST_SEED = 1000  # constants were chosen on seeds below this
METHODS = {  # each with its number of tables, its designs, and the module that it needs
    "Boruta()": (contenders.ours, 40, DESIGNS, "gpuboruta"),
    "t-test": (contenders.t_test, 40, PLAIN_DESIGNS, "scipy"),
    "classic": (contenders.classic, 5, PLAIN_DESIGNS, "gpuboruta"),
    contenders.RELEASE: (contenders.released, 3, PLAIN_DESIGNS, "gpuboruta"),
    "BorutaPy": (contenders.borutapy, 1, PLAIN_DESIGNS, "boruta"),
    "boruta-fru": (contenders.fru, 1, PLAIN_DESIGNS, "boruta_fru"),
}


def study(methods: list[str], most_tables: int) -> pd.DataFrame:
    log = Path(os.environ.get("GPUBORUTA_STUDY_LOG", os.devnull))
    rows = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    done = {(row["method"], row["design"], row["seed"]) for row in rows}
    for method in methods:
        select, n_tables, designs, _ = METHODS[method]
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


def show(rows: pd.DataFrame) -> None:
    rows = rows.assign(share=rows["false"] / (rows["true"] + rows["false"]).clip(lower=1))
    means = rows.groupby(["design", "method"])[["true", "share"]].mean()
    cells = means.apply(
        lambda m: "crashed" if m.isna().any() else f"{m['true']:.1f} / {m['share']:.0%}", axis=1
    )
    counts = rows.groupby("method")["seed"].nunique()
    methods = [method for method in METHODS if method in counts]
    print("| True columns / false share |", " | ".join(f"{name} ({counts[name]})" for name in methods), "|")
    for design in DESIGNS:
        print(f"| {design} |", " | ".join(cells.get((design, method), "") for method in methods), "|")
    plain = (
        rows[rows["design"].isin(PLAIN_DESIGNS)].groupby(["method", "design"])[["share", "seconds"]].mean()
    )
    overall = plain.groupby("method").agg({"share": "mean", "seconds": "sum"}).loc[methods]
    print("| False share, first 16 rows |", " | ".join(f"{share:.1%}" for share in overall["share"]), "|")
    print(
        "| CPU seconds, first 16 rows |", " | ".join(f"{seconds:.3g}" for seconds in overall["seconds"]), "|"
    )


def main(quick: bool) -> None:
    methods = list(METHODS)[:2] if quick else [name for name in METHODS if installed(METHODS[name][3])]
    show(study(methods, 4 if quick else 40))
