"""Whole default selections on one thread, beside the last release, boruta-fru and null importances.

Each cell is the mean CPU seconds, and the true + false columns found; on a real table, all that were found.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks import contenders, datasets, designs
from benchmarks.designs import Design
from benchmarks.quality import FIRST_SEED
from benchmarks.timing import installed

TALL_ROWS = 40_000


def real(rng, name: str) -> Design:
    X, y = datasets.load(name)
    return Design(X, y, X.shape[1])


GENERATED = {
    "20 faint, 200 x 1,000": designs.DESIGNS["20 faint, 200 x 1,000"],
    "11 graded, 3,000 x 80, numbers": partial(designs.graded, rows=3000, columns=80, classes=False),
    "11 graded, 40,000 x 30, classes": partial(designs.graded, rows=40_000, columns=30, classes=True),
    "11 graded, 60,000 x 20, numbers": partial(designs.graded, rows=60_000, columns=20, classes=False),
}
REAL = {name: partial(real, name=name) for name in ("ozone", "colon", "stroke", "bank", "madelon")}


def main(quick: bool) -> None:
    methods = {"Boruta()": contenders.ours, contenders.RELEASE: contenders.released}
    for select in methods.values():  # compiled before the timing
        select(designs.plain(np.random.default_rng(0)), 0)
    methods |= {"null importances": contenders.null_importances} if installed("lightgbm") else {}
    methods |= {"boruta-fru": contenders.fru} if installed("boruta_fru") else {}
    print("| Table |", " | ".join(methods), "|")
    ratios = []
    for name, make in ((REAL if datasets.available() else {}) | GENERATED).items():
        tables = {seed: make(np.random.default_rng(seed)) for seed in range(FIRST_SEED, FIRST_SEED + 2)}
        n_rows, means = len(tables[FIRST_SEED].y), {}
        if quick and n_rows > 1000:
            continue
        for method, select in methods.items():
            seeds = list(tables)[: 2 if method != "boruta-fru" else int(name in REAL)]  # which takes minutes
            runs = pd.DataFrame([contenders.attempt(select, tables[seed], seed) for seed in seeds])
            if not runs.empty:
                means[method] = runs.mean()
        found = "{true:g}" if name in REAL else "{true:g} + {false:g}"
        cells = (
            f"{{seconds:.3g}} s; {found}".format(**means[method]) if method in means else ""
            for method in methods
        )
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
        seconds = pd.DataFrame(means).loc["seconds"]
        ratios.append({"is_tall": n_rows >= TALL_ROWS, **(seconds / seconds["Boruta()"])})
    table = pd.DataFrame(ratios)
    for title, rows in {"all": table, "tall": table[table["is_tall"]]}.items():
        for method in list(methods)[1:]:
            if len(own := rows[method].dropna()):
                print(
                    f"{method}, {title} tables: {gmean(own):.1f} times our time, and at least {own.min():.1f}"
                )
