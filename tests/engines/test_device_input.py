"""cuDF and CuPy input."""

from contextlib import contextmanager
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge

from gpuboruta import MRMR, Boruta, BorutaPy, MultipleImputer, mrmr_regression
from gpuboruta.table import as_table

pytestmark = pytest.mark.gpu

ROWS = 700


@pytest.fixture
def cudf():
    return pytest.importorskip("cudf")


@pytest.fixture(params=["cuda", "cuml"])
def selector(request):
    if request.param == "cuml":
        pytest.importorskip("cuml")
    return Boruta(30, 14, engine=request.param, max_depth=6, random_state=0)


def _columns():
    rng = np.random.default_rng(0)
    whole, gaps = rng.integers(-5, 50, ROWS), rng.random(ROWS) < 0.1
    words = pd.Series(rng.choice(["pear", "apple", "Fig", "élan"], ROWS))
    days = pd.Series(pd.to_timedelta(whole, unit="D"))
    columns = {
        "float32": pd.Series(rng.normal(size=ROWS), dtype="float32"),
        "int8": pd.Series(whole, dtype="Int8"),
        "int32": pd.Series(whole, dtype="Int32"),
        "huge": pd.Series(2**60 + whole, dtype="Int64"),
        "bool": pd.Series(whole > 20, dtype="boolean"),
        "text": words,
        "digits": pd.Series(whole.astype(str)),
        "category": words.astype(pd.CategoricalDtype(["pear", "unused", "apple", "Fig", "élan"])),
        "ordered": words.astype(pd.CategoricalDtype(["pear", "apple", "élan", "Fig"], ordered=True)),
        "coded": pd.Series(whole).astype("category"),
        "date": pd.Timestamp("2020-01-01") + days,
        "zoned": pd.Timestamp("2020-01-01", tz="UTC") + days,
        "duration": days,
        "decimal": pd.Series([Decimal(int(value)) / 4 for value in whole]),
    }
    plain = {name: pd.Series(whole).astype(name) for name in ("int16", "uint8", "float64", "bool")}
    return (
        columns
        | {f"{name} with gaps": column.where(~gaps, None) for name, column in columns.items()}
        | {f"plain {name}": column for name, column in plain.items()}
        | {"empty": pd.Series(np.nan, range(ROWS))}
    )


@pytest.mark.parametrize("name", list(_columns()))
def test_a_cudf_column_reads_as_its_pandas_twin(cudf, name):
    frame = pd.DataFrame({name: _columns()[name], "other": np.arange(ROWS, dtype=np.int32)})
    host, device = as_table(frame), as_table(cudf.from_pandas(frame))
    assert device.kinds == host.kinds
    np.testing.assert_array_equal(device.sort_keys().get(), host.sort_keys())
    np.testing.assert_allclose(device.numbers([0]).get(), host.numbers([0]))
    if host.kinds[0] == "category":
        assert device.levels(0) == host.levels(0)


def test_an_int32_frame_gives_the_verdicts_of_its_float_copy(cudf, selector):
    X = np.random.default_rng(0).integers(100, size=(ROWS, 6), dtype=np.int32)
    frame, y = cudf.DataFrame(X), cudf.Series(X[:, 0] + X[:, 1] > 100)
    whole = selector.fit(frame, y).summary()
    assert selector.confirmed_ == [0, 1]
    pd.testing.assert_frame_equal(whole, selector.fit(frame.astype("float32"), y).summary())


@contextmanager
def _downloads(cudf, monkeypatch):
    """Collects the length of everything that CuPy or cuDF is asked to bring to the host."""
    import cupy

    lengths = []

    def watch(owner, name):
        original = getattr(owner, name)

        def watched(self, *arguments, **options):
            lengths.append(max(self.shape, default=0))
            return original(self, *arguments, **options)

        patch.setattr(owner, name, watched)

    with monkeypatch.context() as patch:
        watch(cupy.ndarray, "get")
        for owner in (cudf.DataFrame, cudf.Series, cudf.Index):
            for name in ("to_pandas", "to_numpy", "to_arrow"):
                watch(owner, name)
        yield lengths


def _mixed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=["dose", "a", "b"], index=np.arange(ROWS)[::-1])
    X["site"] = rng.choice(["north", "south", "west"], ROWS)
    y = (X["dose"] + 2 * (X["site"] == "south") > 0.5).map({True: "ill", False: "well"})
    X.loc[rng.random(ROWS) < 0.05, ["dose", "site"]] = None
    return X, y


@pytest.mark.kernels
def test_cudf_stays_on_the_device_and_matches_pandas(cudf, selector, monkeypatch):
    X, y = _mixed()
    frame, labels = cudf.from_pandas(X), cudf.from_pandas(y)
    with _downloads(cudf, monkeypatch) as lengths:
        kept = selector.fit_transform(frame, labels)
    assert 0 < max(lengths) < ROWS
    assert isinstance(kept, cudf.DataFrame)
    assert kept.equals(frame[["dose", "site"]])
    on_device = selector.summary()
    pd.testing.assert_frame_equal(on_device, selector.fit(X, y).summary())
    pd.testing.assert_frame_equal(on_device, selector.fit(frame, y).summary())


def test_cudf_groups_weights_and_the_cpu_engine(cudf):
    X, y = _mixed()
    extra = {"sample_weight": X["a"].abs(), "groups": pd.Series(np.arange(ROWS) % 50, X.index).astype(str)}
    expected = Boruta(30, 3, engine="cuda", random_state=0).fit(X, y, **extra).summary()
    for engine in ("cuda", "cpu"):
        fitted = Boruta(30, 3, engine=engine, random_state=0).fit(
            cudf.from_pandas(X), cudf.from_pandas(y), **{k: cudf.from_pandas(v) for k, v in extra.items()}
        )
        pd.testing.assert_frame_equal(fitted.summary(), expected)


def test_cupy_comes_back_as_cupy(selector, table):
    import cupy

    X, y = map(cupy.asarray, table)
    kept = selector.fit_transform(X, y)
    assert isinstance(kept, cupy.ndarray)
    np.testing.assert_array_equal(kept.get(), table[0][:, :2])


@pytest.mark.parametrize("accelerate", [True, False])
def test_borutapy_takes_cudf(cudf, accelerate):
    X, y = map(cudf.from_pandas, _mixed())
    forest = RandomForestClassifier(max_depth=5, class_weight={"ill": 2})
    fitted = BorutaPy(forest, 20, max_iter=12, random_state=0, accelerate=accelerate).fit(X, y)
    assert fitted.engine_ == ("cuda" if accelerate else "estimator")
    assert fitted.transform(X).equals(X[["dose", "site"]])


@pytest.mark.parametrize(
    ("model", "importance"),
    [
        ("RandomForestClassifier", "permutation"),
        ("RandomForestClassifier", "shap"),
        ("RandomForestRegressor", "shap"),
        ("LogisticRegression", "auto"),
        ("Ridge", "auto"),
        ("KNeighborsRegressor", "auto"),
    ],
)
def test_cuml_models_as_estimators(cudf, table, model, importance):
    cuml = pytest.importorskip("cuml")
    X, y = table
    options = {"n_estimators": 10, "max_depth": 5} if "Forest" in model else {}
    y = y > 0 if model in ("RandomForestClassifier", "LogisticRegression") else y
    fitted = Boruta(
        estimator=getattr(cuml, model)(**options), importance=importance, max_iter=11, random_state=0
    )
    assert fitted.fit(cudf.DataFrame(X), cudf.Series(y)).confirmed_ == [0, 1]


def test_an_index_serves_as_target_weights_and_groups(cudf):
    X, y = _mixed()
    vectors = y, 1 + X["a"].abs(), pd.Series(np.arange(ROWS) % 50, X.index)
    fit = Boruta(10, 2, engine="cuda", random_state=0).fit
    expected = fit(X, *vectors).summary()
    as_indexes = [cudf.Index(vector.to_numpy()) for vector in vectors]
    pd.testing.assert_frame_equal(fit(cudf.from_pandas(X), *as_indexes).summary(), expected)


def test_functions_may_return_a_cudf_series(cudf, table):
    X, y = cudf.DataFrame(table[0], columns=list("abcdef")), cudf.Series(table[1])
    by_name = cudf.Series([3.0, 1.0, 2.0], index=["f", "a", "c"])
    assert MRMR(1, relevance=lambda X, y: by_name).fit(X, y).selected_ == ["f"]

    def redundancy(target_column, features, X):
        return cudf.Series([0.9 if name == "c" else 0.1 for name in features], index=features)

    assert mrmr_regression(X, y, 2, lambda X, y: by_name, redundancy) == ["f", "a"]
    selector = Boruta(
        estimator=Ridge(), importance=lambda model: cudf.Series(abs(model.coef_)), random_state=0
    )
    assert selector.fit(X, y).confirmed_[:2] == ["a", "b"]


def test_nan_in_a_float_flag_is_a_gap(cudf):
    import cupy

    rng = np.random.default_rng(0)
    X = np.column_stack([rng.choice([0, 1, np.nan], ROWS), rng.normal(size=ROWS)])
    frame = cudf.DataFrame(cupy.asarray(X))  # an array's NaN does not become null
    assert as_table(frame).levels(0) == [0, 1]
    completed = MultipleImputer(1, random_state=0).fit_transform(frame)
    assert set(completed.to_pandas()[0]) == {0, 1}
