"""How often a column that is unrelated to the target gets a small p-value, for each kind of column.

Prints the percentages under 0.05 and under 0.001, and draws docs/images/calibration.png in a full run.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.timing import installed
from gpuboruta import Boruta

FIRST_SEED = 1000  # constants were chosen on seeds below this
ROWS, GROUP_SIZE = 300, 10
KINDS = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "even flag": lambda rng, shape: rng.random(shape) < 0.5,
    "2% flag": lambda rng, shape: rng.random(shape) < 0.02,
    "90% zeros": lambda rng, shape: rng.exponential(size=shape) * (rng.random(shape) < 0.1),
    "90% gaps": lambda rng, shape: np.where(rng.random(shape) < 0.1, rng.standard_normal(shape), np.nan),
    "20 levels": lambda rng, shape: rng.integers(20, size=shape).astype(str),
}
DEPENDENT = "as the rows depend"  # constant within groups, or a random walk
SETTINGS = [
    "numbers",
    "two classes",
    "a 5% class",
    "12 classes",
    "weights",
    "groups",
    "time",
    "impurity",
    "LightGBM",
    "panel",
    "survival",
]


def null_p_values(setting: str, seed: int, per_kind: int, **parameters) -> pd.Series:
    """Of one table with two relevant columns, indexed by the kind of null column."""
    rng, fit, shape = np.random.default_rng([seed, SETTINGS.index(setting)]), {}, (ROWS, per_kind)
    real, parts = rng.standard_normal((ROWS, 2)), {kind: make(rng, shape) for kind, make in KINDS.items()}
    y = 0.5 * real.sum(axis=1) + rng.standard_normal(ROWS)
    if setting == "groups":
        fit["groups"] = np.arange(ROWS) // GROUP_SIZE
        levels = rng.standard_normal((ROWS // GROUP_SIZE, per_kind + 1))[fit["groups"]]
        parts[DEPENDENT], y = levels[:, 1:], y + levels[:, 0]
    elif setting == "time":
        walks = rng.standard_normal((ROWS, per_kind + 1)).cumsum(axis=0)
        parts[DEPENDENT], y = walks[:, 1:], y + 1.5 * walks[:, 0] / walks[:, 0].std()
        parameters["time_ordered"] = True
    elif setting == "panel":
        fit["groups"], parameters["time_ordered"] = np.sort(rng.integers(ROWS // GROUP_SIZE, size=ROWS)), True
        walks = (
            pd.DataFrame(rng.standard_normal((ROWS, per_kind + 1))).groupby(fit["groups"]).cumsum().to_numpy()
        )
        parts[DEPENDENT], y = walks[:, 1:], y + 0.7 * walks[:, 0]
    elif setting == "survival":
        times, leaving = rng.exponential(np.exp(-y)), rng.exponential(size=ROWS)
        y, parameters["task"] = np.column_stack([np.minimum(times, leaving), times <= leaving]), "survival"
    elif setting == "weights":
        fit["sample_weight"] = rng.lognormal(0, 1, ROWS)
    elif "class" in setting:
        cuts = {"two classes": [0.5], "a 5% class": [0.95], "12 classes": np.arange(1, 12) / 12}[setting]
        y = np.searchsorted(np.quantile(y, cuts), y).astype(str)
    elif setting == "impurity":
        parameters["importance"] = "impurity"
    elif setting == "LightGBM":
        from lightgbm import LGBMRegressor

        parameters["estimator"] = LGBMRegressor(n_estimators=20, num_leaves=15, n_jobs=1)
    frames = [pd.DataFrame(part) for part in (real, *parts.values())]
    X = pd.concat(frames, axis=1, ignore_index=True)
    p_values = Boruta(random_state=seed, **parameters).fit(X, y, **fit).summary()["p_value"]
    return pd.Series(p_values.to_numpy()[2:], np.repeat(list(parts), per_kind))


def draw(p_values: pd.Series, path: Path) -> None:
    figure = Figure((9, 4.2), layout="constrained")
    levels = np.geomspace(3e-4, 1, 60)
    for ax, part, title in zip(
        figure.subplots(1, 2, sharey=True), (1, 0), ("By kind of column", "By setting"), strict=True
    ):
        for name, own in p_values.groupby(level=part, sort=False):
            shares = (own.to_numpy()[:, None] <= levels).mean(axis=0)
            ax.loglog(levels, np.where(shares > 0, shares, np.nan), label=name, linewidth=1.2)
        ax.plot(levels, levels, "k--", linewidth=1, label="the promise")
        ax.set(title=title, xlabel="Level")
        ax.legend(fontsize="small", frameon=False)
    figure.axes[0].set_ylabel("Share of unrelated columns with a p-value under it")
    figure.savefig(path, dpi=100)


def main(quick: bool) -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + (4 if quick else 30))
    settings = [setting for setting in SETTINGS if setting != "LightGBM" or installed("lightgbm")]
    p_values = pd.concat(
        {setting: pd.concat(null_p_values(setting, seed, 50) for seed in seeds) for setting in settings}
    )

    def levels(own: pd.Series) -> str:
        return f"{100 * (own < 0.05).mean():.1f} / {100 * (own < 0.001).mean():.2f}"

    table = p_values.groupby(level=[0, 1], sort=False).agg(levels).unstack(sort=False)
    table.loc["all"] = p_values.groupby(level=1).agg(levels)
    print(f"Percent under 0.05 / under 0.001, of {50 * len(seeds):,} p-values a cell")
    print(table.fillna("").to_string())
    if not quick:
        draw(p_values, Path(__file__).parents[1] / "docs" / "images" / "calibration.png")
