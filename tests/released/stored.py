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
