"""Files that a release wrote open, whole. Each folder here is named after its release's commit."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from gpuboruta import Boruta
from gpuboruta.boruta.checkpoint import load
from tests.released.stored import OPTIONS, awkward_tables, estimators, facts, table

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(params=["257bfd3"])
def release(request):
    return Path(__file__).with_name(request.param)


def unpickled(release, name):
    return pickle.loads((release / "estimators.pickle").read_bytes())[name]


@pytest.mark.parametrize("name", estimators())
def test_a_pickle_keeps_all_that_it_knew(release, name):
    fitted, known = unpickled(release, name), json.loads((release / "estimators.json").read_text())[name]
    found = facts(fitted, known)
    if "summary" in known:  # which may have gained columns
        found["summary"] = {column: found["summary"][column] for column in known["summary"]}
    assert found == known
    assert clone(fitted).get_params().keys() == estimators()[name].get_params().keys()


@pytest.mark.parametrize("name", [name for name in estimators() if name != "MultipleImputer"])
def test_a_pickled_selector_has_todays_methods(release, name, tmp_path):
    fitted = unpickled(release, name)
    assert fitted.notes_ == []
    assert fitted.selected_[0] in repr(fitted).partition("\n  ")[2]
    assert "site" in fitted.report(tmp_path / "report.html", *table()).read_text()


def test_a_checkpoint_and_a_pickle_keep_their_rounds_and_go_on(release, tmp_path):
    pickled = unpickled(release, "Boruta")
    before = pickled.history_.importances
    path = shutil.copy(release / "checkpoint.npz", tmp_path)
    resumed = Boruta(max_iter=20, checkpoint=path, **OPTIONS).fit(*table())
    continued = pickled.set_params(warm_start=True, max_iter=20).fit(*table())
    assert resumed.n_iter_ > len(before)
    np.testing.assert_array_equal(resumed.history_.importances[: len(before)], before)
    assert resumed.summary().equals(continued.summary())
    assert (resumed.summary().q_value[resumed.confirmed_] <= resumed.fdr).all()
    assert {"a", "site"} <= set(resumed.confirmed_)


def test_a_finished_checkpoint_gets_q_values_without_losing_a_round(release, tmp_path):
    path = shutil.copy(release / "checkpoint.npz", tmp_path)
    opened = Boruta(max_iter=14, checkpoint=path, **OPTIONS).fit(*table())
    np.testing.assert_array_equal(
        opened.history_.importances, unpickled(release, "Boruta").history_.importances
    )
    assert opened.summary().q_value["a"] < 0.001


@pytest.mark.filterwarnings("ignore:y holds")
@pytest.mark.parametrize("name", awkward_tables())
def test_a_checkpoint_goes_on_with_its_table_as_it_was_prepared(release, name, tmp_path):
    X, y, parameters = awkward_tables()[name]
    path = shutil.copy(release / f"checkpoint_{name}.npz", tmp_path)
    before = load(path).history.importances
    for rounds in (5, 16):  # the second opens what the first saved
        resumed = Boruta(max_iter=rounds, checkpoint=path, **OPTIONS, **parameters).fit(X, y)
        np.testing.assert_array_equal(resumed.history_.importances[:3], before)
        assert resumed.n_iter_ > 3
        assert "began under an earlier release" in repr(resumed)
    assert resumed.summary().q_value.between(0, 1).all()
    with pytest.raises(ValueError, match="other data"):
        resumed.fit(X, np.asarray(y)[::-1])
