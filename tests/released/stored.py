"""What users may have stored. Run under a release, this writes that release's files to a folder:

python tests/released/stored.py FOLDER
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

from gpuboruta import MRMR, Boruta, BorutaPy, MultipleImputer, SubsetSearch

OPTIONS = {"n_estimators": 30, "engine": "cpu", "random_state": 0}


def table():
    rng = np.random.RandomState(0)  # whose stream never changes
    X = pd.DataFrame(rng.standard_normal((150, 8)), columns=list("abcdefgh"))
    X["site"] = rng.choice(["north", "south", "west"], 150)
    y = X["a"] + 0.4 * X["b"] + 2 * (X["site"] == "south") + rng.standard_normal(150)
    return X.assign(c=X["c"].mask(rng.random_sample(150) < 0.1)), y


def awkward_tables():
    """Those that today's safeguards prepare in another way, each with further parameters."""
    rng, (X, y) = np.random.RandomState(1), table()
    days = pd.date_range("2020-01-01", periods=len(y), freq="9D").strftime("%d.%m.%Y")
    shop = rng.randint(20, size=len(y))
    plain, rare = X.drop(columns=["c", "site"]).to_numpy(), np.flatnonzero(y > 2)
    start, end = (plain[rng.choice(rare, 200)] for _ in range(2))
    made = np.r_[plain, start + rng.random_sample((200, 1)) * (end - start)]
    outlier = y.mask(y.index == 0, 123.5)
    return {
        "counts": (X, rng.poisson(np.exp(0.3 * y)), {}),
        "dates": (X.assign(day=days, month=pd.Categorical(days[shop])), y, {}),
        "levels": (X.assign(shop=[f"shop {code}" for code in shop]), y + 5 * (shop % 2), {}),
        "smote": (made, np.r_[y > 2, np.ones(200, bool)], {}),
        "placeholder": (X, y.mask(y.index < 3, -9999), {}),
        "outliers": (X, y.mask(y.index < 15, y + 60), {}),
        "model": (X, outlier, {"estimator": Ridge()}),
    }


def estimators():
    return {
        "Boruta": Boruta(max_iter=14, **OPTIONS),
        "Boruta with a model and an imputer": Boruta(
            max_iter=12, estimator=Ridge(), imputer=MultipleImputer(2), **OPTIONS
        ),
        "BorutaPy": BorutaPy(RandomForestRegressor(max_depth=3), 10, max_iter=12, random_state=0),
        "MRMR": MRMR(3),
        "SubsetSearch": SubsetSearch(random_state=0),
        "SubsetSearch with a model": SubsetSearch(estimator=Ridge(), keep=["a"], max_size=1),
        "MultipleImputer": MultipleImputer(2, random_state=0),
    }


def facts(fitted, names):
    """These attributes, or the results of these methods, in values that JSON holds."""
    X, found = table()[0], {}
    for name in names:
        value = fitted.transform(X) if name == "transform" else getattr(fitted, name)
        value = value() if callable(value) else value
        if name == "history_":
            value = value.to_frame(fitted.columns_)
        if isinstance(value, pd.DataFrame):
            value = {str(column): value[column].tolist() for column in value}
        found[name] = json.loads(pd.Series([value]).to_json(double_precision=8, default_handler=str))["0"]
    return found


def public_names(fitted):
    names = [name for name in dir(fitted) if name.endswith("_") and name[0] != "_" and name != "modelled_"]
    return [name for name in (*names, "summary", "transform") if hasattr(fitted, name)]


if __name__ == "__main__":
    folder, fitted = Path(sys.argv[1]), estimators()
    X, y = table()
    for name, estimator in fitted.items():
        estimator.fit(X.fillna(0) if name == "SubsetSearch with a model" else X, y)
    (folder / "estimators.pickle").write_bytes(pickle.dumps(fitted))
    known = {name: facts(estimator, public_names(estimator)) for name, estimator in fitted.items()}
    (folder / "estimators.json").write_text(json.dumps(known))
    Boruta(max_iter=14, checkpoint=folder / "checkpoint.npz", **OPTIONS).fit(X, y)
    for name, (X, y, parameters) in awkward_tables().items():
        path = folder / f"checkpoint_{name}.npz"
        Boruta(max_iter=3, checkpoint=path, **OPTIONS, **parameters).fit(X, y)
