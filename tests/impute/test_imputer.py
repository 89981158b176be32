"""What comes back, for every container and for the tables on which Amelia stops."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import estimator_checks

from gpuboruta import MultipleImputer
from gpuboruta.impute import blank_cells

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def correlated(n_rows, n_columns, seed=0):
    random = np.random.default_rng(seed)
    return random.standard_normal((n_rows, n_columns)) + 2 * random.standard_normal((n_rows, 1))


def mixed_frame(n_rows=300):
    z = correlated(n_rows, 8)
    return pd.DataFrame(
        {
            "height": z[:, 0].astype(np.float32),
            "count": np.exp(z[:, 1] / 3).astype(np.uint8),
            "whole": np.rint(z[:, 2] * 10),
            "colour": np.array(["red", "green", "blue"])[np.digitize(z[:, 3], [-1, 1])],
            "size": pd.Categorical.from_codes(np.digitize(z[:, 4], [-1, 1]), ["S", "M", "L", "unused"], True),
            "member": z[:, 5] > 0,
            "flag": (z[:, 6] > 2).astype(int),
            "price": [Decimal(f"{value:.2f}") for value in z[:, 7]],
        },
        index=pd.Index(np.arange(n_rows)[::-1] // 2, name="repeated"),
    )


def impute(X, **options):
    return MultipleImputer(m=1, random_state=0, **options).fit_transform(X)


def assert_completes(gappy, completed):
    assert completed.notna().all(axis=None)
    pd.testing.assert_series_equal(completed.dtypes, gappy.dtypes)
    pd.testing.assert_frame_equal(
        completed.mask(gappy.isna().to_numpy()).fillna(gappy), gappy, check_exact=True
    )


def test_a_frame_keeps_its_types_index_and_observed_cells(engine):
    gappy = blank_cells(mixed_frame(), 0.2, 0)
    before = gappy.copy()
    first, second = MultipleImputer(m=2, engine=engine, random_state=0).fit(gappy).imputations(gappy)
    pd.testing.assert_frame_equal(gappy, before)
    assert_completes(gappy, first)
    assert not first.equals(second)
    for name in ("height", "count", "whole", "flag", "price"):
        assert first[name].between(gappy[name].dropna().min(), gappy[name].dropna().max()).all()
    assert (first.whole % 1 == 0).all()
    assert set(first["size"]) == {"S", "M", "L"}
    assert {type(price) for price in first.price} == {Decimal}


def as_polars(table):
    return pytest.importorskip("polars").from_arrow(table)


def as_polars_with_categories(table):
    pl = pytest.importorskip("polars")
    return pl.from_arrow(table).with_columns(
        pl.col("colour").cast(pl.Enum(["red", "green", "blue"])),
        pl.col("member").cast(pl.String).cast(pl.Categorical),
    )


@pytest.mark.parametrize("convert", [lambda table: table, as_polars, as_polars_with_categories])
def test_arrow_and_polars_keep_their_schema(convert):
    frame = mixed_frame()
    full = convert(pa.Table.from_pandas(frame, preserve_index=False))
    gappy = blank_cells(full, 0.2, 0)
    completed = impute(gappy)
    assert type(completed) is type(full)
    assert completed.schema == gappy.schema == full.schema
    before, after = (pd.DataFrame(pa.table(table).to_pydict(), dtype=object) for table in (gappy, completed))
    assert before.isna().sum().sum() == 0.2 * frame.size
    assert_completes(before, after)


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_pandas_extension_types_are_kept(backend):
    gappy = blank_cells(mixed_frame().convert_dtypes(dtype_backend=backend), 0.2, 0)
    assert_completes(gappy, impute(gappy))


def test_lists_and_object_arrays():
    rows = [[1.5, "a"], [None, "b"], [2.5, None], [3.5, "a"], [0.5, "b"]]
    completed = impute(rows)
    assert 0.5 <= completed[1, 0] <= 3.5
    assert completed[2, 1] in ("a", "b")
    assert impute([[1.5, 2], [None, 3], [2.5, None], [0.5, 7]]).dtype == np.float64


@given(
    seed=st.integers(0, 10_000),
    n_rows=st.integers(1, 30),
    n_columns=st.integers(1, 12),
    share=st.sampled_from([0, 0.1, 0.5, 0.8]),
    scale=st.sampled_from([1e-200, 1.0, 1e200]),
)
@pytest.mark.filterwarnings("ignore:Passed through", "ignore:EM did not")
def test_any_small_array_is_filled_inside_its_range(seed, n_rows, n_columns, share, scale):
    gappy = blank_cells(correlated(n_rows, n_columns, seed) * scale, share, seed)
    completed = impute(gappy, max_iter=30)
    for before, after in zip(gappy.T, completed.T, strict=True):
        seen = before[~np.isnan(before)]
        np.testing.assert_array_equal(after[~np.isnan(before)], seen)
        assert ((seen.min() <= after) & (after <= seen.max())).all() if len(seen) else np.isnan(after).all()


@pytest.mark.filterwarnings("error")
def test_constant_and_collinear_columns(engine):
    x = correlated(400, 2)
    full = np.column_stack([x, x[:, 0], x[:, 0] - 2 * x[:, 1], np.full(400, 0.1)])
    gappy = full.copy()
    gappy[np.arange(400), np.arange(400) % 5] = np.nan  # no row is complete
    full = full.clip(np.nanmin(gappy, axis=0), np.nanmax(gappy, axis=0))
    np.testing.assert_allclose(impute(gappy, engine=engine), full, atol=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("shape", "share"), [((300, 40), 0.4), ((30, 120), 0.1)], ids=["pattern per row", "wide"]
)
def test_scarce_rows_still_beat_a_blind_draw(shape, share, engine):
    full = correlated(*shape)
    gappy = blank_cells(full, share, 0)
    gaps = np.isnan(gappy)
    assert len(np.unique(gaps, axis=0)) == len(full)
    # A draw from the true model is off by sqrt(2), and one that ignores the row by sqrt(10).
    assert 1.2 < (impute(gappy, engine=engine) - full)[gaps].std() < 2


def test_em_does_not_crawl_on_a_wide_table_of_few_factors():
    random = np.random.default_rng(0)
    full = random.standard_normal((30, 2)) @ random.standard_normal((2, 100)) + random.standard_normal(
        (30, 100)
    )
    assert MultipleImputer(m=1, ridge=2, random_state=0).fit(blank_cells(full, 0.1, 0)).n_iter_ < 150


def test_wide_noise_is_not_drawn_with_false_confidence():
    gappy = blank_cells(np.random.default_rng(0).standard_normal((30, 120)), 0.1, 0)
    assert 0.8 < impute(gappy)[np.isnan(gappy)].std() < 1.1


def test_ids_dates_and_empty_columns_are_passed_through_and_named():
    frame = pd.DataFrame(correlated(100, 2), columns=["a", "b"]).assign(
        key=[f"row {row}" for row in range(100)],
        serial=2**60 + np.arange(100),
        day=pd.date_range("2020-01-01", periods=100),
        empty=np.nan,
        target=np.arange(100.0),
    )
    gappy = blank_cells(frame, 0.1, 0)
    imputer = MultipleImputer(m=1, ids="target", random_state=0)
    with pytest.warns(UserWarning, match="'key' .*ID.*'serial'.*'day'.*'empty'"):
        completed = imputer.fit_transform(gappy)
    assert list(imputer.passed_through_) == ["key", "serial", "day", "empty", "target"]
    pd.testing.assert_frame_equal(completed.iloc[:, 2:], gappy.iloc[:, 2:])
    pd.testing.assert_frame_equal(completed[["a", "b"]], impute(gappy[["a", "b"]]))


def test_rare_levels_and_flags_keep_their_share():
    random = np.random.default_rng(0)
    rare = random.random(20_000) < 0.03
    frame = pd.DataFrame({"text": np.where(rare, "rare", "usual"), "flag": random.permutation(rare) * 1.0})
    gappy = blank_cells(frame, 0.4, 0)
    completed = impute(gappy)
    assert (completed.text[gappy.text.isna()] == "rare").mean() == pytest.approx(0.03, abs=0.01)
    assert completed.flag[gappy.flag.isna()].mean() == pytest.approx(0.03, abs=0.01)


def test_two_levels_missing_in_one_row_agree():
    colour = np.random.default_rng(0).choice(["r", "g", "b"], 1000)
    completed = impute(blank_cells(pd.DataFrame({"a": colour, "b": np.char.upper(colour)}), 0.3, 0))
    assert (completed.a.str.upper() == completed.b).mean() > 0.99


def test_many_levels_share_an_indicator_and_are_all_drawn():
    codes = np.random.default_rng(0).integers(200, size=8000) * 10
    gappy = blank_cells(codes[:, None], 0.5, 0)
    imputer = MultipleImputer(m=1, nominal=[0], random_state=0)
    assert set(imputer.fit_transform(gappy)[np.isnan(gappy)]) == set(codes)
    assert len(imputer.precisions_[0]) == 64


def test_ordinal_levels_follow_the_order_given():
    x = np.random.default_rng(0).uniform(0, 3, 600)
    full = pd.DataFrame(
        {"x": x, "text": np.array(["low", "mid", "high"])[x.astype(int)], "dose": 10 ** x.astype(int)}
    )
    gappy = blank_cells(full, 0.1, 0)
    completed = impute(gappy, ordinal={"text": ["low", "mid", "high"], "dose": None})
    assert set(completed.dose) == {1, 10, 100}
    assert (completed.text == full.text)[gappy.text.isna()].mean() > 0.8


@pytest.mark.parametrize("shift", [0, -50])
def test_logs_keep_a_skewed_column_skewed(shift):
    full = np.exp(correlated(4000, 2) / 2 + 3) + np.array([shift, 0])
    gappy = blank_cells(full, 0.3, 0)
    drawn = impute(gappy, logs=["x0", "x1"])[np.isnan(gappy[:, 0]), 0]
    np.testing.assert_allclose(np.quantile(drawn, [0.1, 0.5]), np.quantile(full[:, 0], [0.1, 0.5]), atol=3)


def test_bounds_narrow_or_free_the_draws():
    gappy = blank_cells(np.random.default_rng(0).random((1000, 2)), 0.3, 0)
    completed = impute(gappy, bounds={0: (0.4, 0.6), 1: (None, np.inf)})
    narrow, free = (completed[np.isnan(gappy[:, at]), at] for at in (0, 1))
    assert (narrow.min(), narrow.max()) == (0.4, 0.6)
    assert free.min() == np.nanmin(gappy[:, 1])
    assert free.max() > 1


def test_new_rows_with_other_levels_and_all_gap_columns():
    train = mixed_frame()[["height", "colour", "size"]]
    imputer = pickle.loads(pickle.dumps(MultipleImputer(random_state=0).fit(train)))
    new = pd.DataFrame({"height": [6.0, np.nan], "colour": np.nan, "size": pd.Categorical([None, "XXL"])})
    completed = imputer.transform(new)
    assert completed.notna().all(axis=None)
    assert completed["size"].tolist() == ["L", "XXL"]
    assert set(completed.colour) <= {"red", "green", "blue"}
    row = imputer.transform(
        pytest.importorskip("polars").DataFrame({"height": [None], "colour": [None], "size": ["S"]})
    )
    assert row.null_count().sum_horizontal().item() == 0
    assert imputer.transform(new.assign(height=pd.array([None, None], "string"))).height.notna().all()
    assert imputer.transform(train[:0]).shape == (0, 3)
    with pytest.raises(ValueError, match="'height' held numbers in fit"):
        imputer.transform(new.assign(height="tall"))


def test_rows_that_arrive_alone_get_their_own_noise():
    imputer = MultipleImputer(m=1, random_state=0).fit(np.random.default_rng(0).standard_normal((500, 2)))
    drawn = [imputer.transform(np.array([[x, np.nan]]))[0, 1] for x in np.linspace(-1, 1, 60)]
    assert 0.7 < np.std(drawn) < 1.3


def test_a_seed_repeats_a_run_and_the_target_changes_nothing():
    gappy = blank_cells(correlated(100, 3), 0.2, 0)
    unseeded = MultipleImputer().fit(gappy)
    repeated = MultipleImputer(random_state=unseeded.seed_).fit_transform(gappy, np.arange(100))
    np.testing.assert_array_equal(unseeded.transform(gappy), repeated)
    np.testing.assert_array_equal(unseeded.imputations(gappy)[0], repeated)


def test_the_iteration_cap_is_reported():
    with pytest.warns(ConvergenceWarning, match="2 iterations for 3 of 3"):
        imputer = MultipleImputer(m=3, max_iter=2).fit(blank_cells(correlated(100, 5), 0.5, 0))
    assert (imputer.converged_, imputer.n_iter_) == (False, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"m": 0}, "m must be"),
        ({"tol": 0}, "tol must be"),
        ({"ridge": -1}, "ridge must be"),
        ({"engine": "tpu"}, "engine must be"),
        ({"ids": ["nope"]}, "ids names columns that X does not have"),
        ({"ids": "whole", "logs": "whole"}, "in ids and in logs"),
        ({"logs": "colour"}, "are for numbers"),
        ({"ordinal": ["colour"]}, "have no order"),
        ({"ordinal": {"colour": ["red"]}}, "lacks the levels"),
        ({"bounds": (0, 1)}, "must be a dict"),
        ({"bounds": {"whole": 3}}, r"must be \(low, high\)"),
        ({"bounds": {"whole": (0.2, 0.8)}}, "leave no value"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        MultipleImputer(**options).fit(mixed_frame(30))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.array([[1.0, np.inf], [2.0, 3.0]]), "'x1' holds infinity"),
        (scipy.sparse.eye(3), "sparse"),
        (np.zeros((3, 5001)), "limit of 5,000"),
        (np.zeros((0, 3)), "0 sample"),
    ],
)
def test_bad_tables_are_named(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        MultipleImputer().fit(X)


@estimator_checks.parametrize_with_checks([MultipleImputer(m=1)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_scikit_learn_names(check):
    check("MultipleImputer", MultipleImputer(m=1))


def test_set_output_turns_an_array_into_a_frame():
    gappy = blank_cells(correlated(50, 2), 0.1, 0)
    frame = MultipleImputer(random_state=0).set_output(transform="pandas").fit_transform(gappy)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(impute(gappy), columns=["x0", "x1"]))


def test_blanking_takes_an_exact_share_and_leaves_the_original():
    full = np.arange(2000).reshape(200, 10)
    gappy = blank_cells(full, 0.05, 0)
    assert np.isnan(gappy).sum() == 100
    np.testing.assert_array_equal(np.where(np.isnan(gappy), full, gappy), np.arange(2000).reshape(200, 10))
    np.testing.assert_array_equal(gappy, blank_cells(full, 0.05, 0))
    with pytest.raises(ValueError, match="from 0 to 1"):
        blank_cells(full, 5)


@pytest.mark.gpu
def test_the_gpu_draws_what_the_cpu_draws_and_keeps_device_arrays_there():
    import cupy

    gappy = blank_cells(correlated(30_000, 70), 0.05, 0)
    gappy[:, 0] = np.sign(gappy[:, 0]).clip(0, 1)
    gappy[:20_000, 1:30] = np.nan
    completed = impute(cupy.asarray(gappy), engine="cuda")
    assert isinstance(completed, cupy.ndarray)
    np.testing.assert_allclose(completed.get(), impute(gappy, engine="cpu"), atol=1e-5)
    np.testing.assert_array_equal(completed.get(), impute(gappy, engine="cuda"))
    np.testing.assert_array_equal(impute(completed, engine="cuda").get(), completed.get())


@pytest.mark.gpu
@pytest.mark.card
def test_a_cudf_frame_comes_back_as_one():
    cudf = pytest.importorskip("cudf")
    full = cudf.from_pandas(mixed_frame().drop(columns="price"))
    gappy = blank_cells(full, 0.2, 0)
    completed = impute(gappy)
    assert isinstance(completed, cudf.DataFrame)
    assert completed.dtypes.equals(full.dtypes)
    assert int(gappy.isna().values.sum()) == 0.2 * full.size
    assert_completes(*(frame.to_pandas().astype(object) for frame in (gappy, completed)))
