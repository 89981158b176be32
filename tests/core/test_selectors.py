"""What every selector and every public name promises."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

import gpuboruta
from gpuboruta import MRMR, Boruta, BorutaPy, MultipleImputer, SubsetSearch, stability
from gpuboruta.impute import blank_cells, pool

SELECTORS = [Boruta(40, 12), BorutaPy(RandomForestRegressor(), 20, max_iter=12), MRMR(2), SubsetSearch()]
PUBLIC = [*(getattr(gpuboruta, name) for name in gpuboruta.__all__), blank_cells, pool]


@pytest.fixture(params=SELECTORS, ids=lambda selector: type(selector).__name__)
def selector(request):
    return clone(request.param).set_params(random_state=0)


@pytest.fixture
def table():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=["dose", "age", "c", "d"])
    return X, 2 * X["dose"] + X["age"]


class Cancelled(Exception):
    pass


def cancel(state):
    if len(state):  # a slow start is reported too
        raise Cancelled(len(state), str(state))


def test_every_selector_says_what_it_decided(selector, table, tmp_path):
    selector.fit(*table)
    assert selector.selected_ == ["dose", "age"]
    assert selector.notes_ == []
    assert len(selector.summary()) >= 2
    assert selector.plot(Figure().subplots()).has_data()
    assert re.search(r"(Confirmed|Selected): dose.*, age", repr(selector))
    assert "dose" in selector._repr_html_()
    assert "dose" in selector.report(tmp_path / "report.html", *table).read_text()


def test_a_verbose_function_watches_and_cancels(selector, table):
    with pytest.raises(Cancelled) as stop:
        clone(selector).set_params(verbose=cancel).fit(*table)
    assert stop.value.args[0] >= 1
    with pytest.raises(Cancelled):
        stability(selector, *table, verbose=cancel)


@pytest.mark.parametrize("wrong", [{"n_jobs": "all"}, {"engine": "bogus"}, {"task": 1}, {"verbose": "loud"}])
@pytest.mark.parametrize("selector", [Boruta(), MRMR(), SubsetSearch(estimator=Ridge())])
def test_shared_parameters_are_checked_alike(selector, wrong, table):
    with pytest.raises(ValueError, match=f"^{next(iter(wrong))} must be"):
        clone(selector).set_params(**wrong).fit(*table)


def test_a_polars_frame_of_floats_stays_one(table):
    gappy = blank_cells(pl.from_pandas(table[0]).cast(pl.Float32), 0.1, random_state=0)
    assert gappy.null_count().sum_horizontal().item() == 80
    filled = MultipleImputer(1, random_state=0).fit_transform(gappy)
    assert filled.schema == gappy.schema
    assert np.isfinite(filled.to_numpy()).all()


def test_a_sparse_table_with_an_imputer_is_refused_whatever_its_weights(table):
    X, y = table
    with pytest.raises(TypeError, match="sparse"):
        Boruta(imputer=MultipleImputer()).fit(scipy.sparse.csr_array(X), y, np.arange(200))


def test_the_stability_frame_has_both_kinds_of_plot(table):
    result = stability(MRMR(2), *table, 3, random_state=0)
    assert len(result.plot(ax=Figure().subplots()).patches) == 2
    assert len(result.plot.bar(ax=Figure().subplots()).patches) == 4


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_each_public_name_has_an_example_that_runs(public):
    example = doctest.DocTestParser().get_doctest(public.__doc__, {}, public.__name__, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


def test_type_checkers_see_every_public_name():
    assert set(re.findall(r" as (\w+)", Path(gpuboruta.__file__).read_text())) == {
        *gpuboruta.__all__,
        "__version__",
    }


def test_the_command_lines_options_load_no_numerical_library():
    code = "import sys, gpuboruta.cli.arguments; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
