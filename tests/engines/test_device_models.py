"""What models that work on a GPU are handed. These imitate only the interface of cuML's and XGBoost's."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gpuboruta import Boruta, SubsetSearch
from gpuboruta.engines import models
from gpuboruta.engines.importances import fit_gpu_shap
from gpuboruta.table import array_module, move, to_host


class MirroringModel(LogisticRegression):
    """As cuML's models do, it takes arrays of either side and answers on the same one."""

    __module__ = "cuml.linear_model"

    def fit(self, X, y):
        return super().fit(to_host(X), to_host(y))

    def predict(self, X):
        return move(super().predict(to_host(X)), array_module(X))


class Forest(RandomForestClassifier):
    __module__ = "cuml.ensemble"


@pytest.mark.gpu
def test_a_pipeline_gets_device_arrays_only_if_every_step_takes_them(table):
    X, y = table
    assert models.side(make_pipeline("passthrough", make_pipeline(MirroringModel()))).__name__ == "cupy"
    selector = Boruta(
        estimator=make_pipeline(StandardScaler(), MirroringModel()), max_iter=11, random_state=0
    )
    assert selector.fit(X, y > 0).confirmed_ == ["x0", "x1"]


@pytest.mark.gpu
@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_scikit_learn_scores_a_device_model_on_device_input(table, scoring):
    import cupy

    X, y = map(cupy.asarray, table)
    search = SubsetSearch(estimator=MirroringModel(), scoring=scoring, max_size=2)
    assert search.fit(X, y > 0).selected_ == ["x0", "x1"]


def boosted(**parameters):
    return pytest.importorskip("xgboost").XGBClassifier(**parameters)


@pytest.mark.parametrize(
    ("model", "width", "depth"),
    [
        (lambda: Forest(max_depth=None), 32, 31),
        (lambda: make_pipeline(StandardScaler(), Forest(max_depth=None)), 32, 31),
        (lambda: Forest(max_depth=None), 31, None),
        (lambda: Forest(max_depth=16), 500, 16),
        (lambda: RandomForestClassifier(), 500, None),
        (lambda: boosted(device="cuda", max_depth=0), 500, 31),
        (lambda: boosted(device="cuda"), 500, None),
        (lambda: boosted(max_depth=0), 500, 0),
    ],
)
def test_no_path_outgrows_shap_on_a_gpu(model, width, depth):
    model = model()
    note = fit_gpu_shap(model, width)
    assert models.last_step(model).max_depth == depth
    assert (note is not None) == (depth == 31)


def test_a_depth_that_shap_on_a_gpu_cannot_take_is_refused():
    X = np.random.default_rng(0).normal(size=(50, 16))
    with pytest.raises(ValueError, match="max_depth of at most 31, not 40"):
        Boruta(estimator=Forest(max_depth=40), importance="shap").fit(X, X[:, 0] > 0)
