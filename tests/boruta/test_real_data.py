"""Known results on public data, under default settings."""

import json

import numpy as np
import pytest

from benchmarks.datasets import BANK_RELEVANT, load
from gpuboruta import Boruta

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("data_dir")]


def fit(name, engine, **parameters):
    return Boruta(engine=engine, random_state=1, **parameters).fit(*load(name))


def test_ozone(engine, data_dir):
    selector = fit("ozone", engine)
    assert (selector.task_, selector.rejected_, len(selector.confirmed_)) == (
        "regression",
        ["V2", "V3", "V6"],
        9,
    )
    r = json.loads((data_dir / "reference" / "ozone.boruta_r.json").read_text())["runs"][0]
    np.testing.assert_allclose(selector.summary().mean_importance, r["meanImp"], atol=1)


def test_bank(engine):
    selector = fit("bank", engine)
    assert set(selector.confirmed_) >= BANK_RELEVANT
    assert "job" in selector.rejected_
    assert selector.columns_[selector.ranking_.argmin()] == "duration"


def test_bank_with_r_s_loss(engine):
    summary = fit("bank", engine, balance_classes=False, max_iter=5).summary()
    assert summary.mean_importance["duration"] == pytest.approx(72, abs=5)


def test_stroke(engine):
    confirmed = set(fit("stroke", engine).confirmed_)
    assert {"age", "avg_glucose_level", "hypertension", "heart_disease"} <= confirmed
    assert not {"id", "gender", "Residence_type"} & confirmed


def test_products(engine):
    reviews = {f"x{stars}StarReviews" for stars in range(1, 6)} | {
        "PositiveServiceReview",
        "NegativeServiceReview",
    }
    assert reviews <= set(fit("products", engine).confirmed_)


def test_madelon(engine, data_dir):
    relevant = set(json.loads((data_dir / "madelon_relevant.json").read_text())["names_one_based"])
    confirmed = set(fit("madelon", engine).confirmed_)
    assert relevant <= confirmed
    assert len(confirmed - relevant) <= 1
