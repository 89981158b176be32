"""A study's design on the command line."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks import designs
from gpuboruta import MRMR, Boruta
from gpuboruta.cli import main


@pytest.fixture
def sales():
    X, y, _, fit, _ = designs.panel(np.random.default_rng(0))
    rng, table = np.random.default_rng(1), pd.DataFrame(X[:, :5].round(3), columns=list("abcde"))
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(y)), "D")
    table = table.assign(shop=fit["groups"], day=days.strftime("%Y-%m-%d"), weight=rng.integers(1, 4, len(y)))
    return table.assign(chain=rng.choice(["p", "q"], len(y)), y=y.round(3))


def select(table, folder, capsys, *options):
    table.to_csv(folder / "table.csv", index=False)
    status = main(["select", str(folder / "table.csv"), "--seed", "0", *options])
    out, err = capsys.readouterr()
    return (json.loads(out) if "--json" in options else out + err) if status == 0 else (status, err)


def test_every_role_gives_the_librarys_result_in_any_order_of_rows(sales, tmp_path, capsys):
    roles = ["--groups", "shop", "--time", "day", "--weights", "weight", "--adjust-for", "chain"]
    mixed, kept = sales.sample(frac=1, random_state=0), tmp_path / "kept.csv"
    options = ["--target", "y", "--trees", "40", "--threads", "1", "--json", "--output", str(kept)]
    record = select(mixed, tmp_path, capsys, *options, *roles)
    expected = Boruta(40, time_ordered=True, random_state=0).fit(
        sales[list("abcde")], sales["y"], sales["weight"], sales["shop"], adjust_for=sales["chain"]
    )
    assert record["confirmed"] == expected.confirmed_ == ["a", "b"]
    np.testing.assert_allclose(
        [row["q_value"] for row in record["summary"]], expected.summary().q_value, atol=1e-6
    )
    assert pd.read_csv(kept).equals(
        mixed[["a", "b", "shop", "day", "weight", "chain", "y"]].reset_index(drop=True)
    )


def test_mrmr_takes_groups_and_weights_but_no_time(sales, tmp_path, capsys):
    options = ["--target", "y", "--method", "mrmr", "-k", "2", "--exclude", "day", "chain"]
    record = select(sales, tmp_path, capsys, *options, "--groups", "shop", "--weights", "weight", "--json")
    assert (
        record["selected"]
        == MRMR(2).fit(sales[list("abcde")], sales["y"], sales["weight"], sales["shop"]).selected_
    )
    assert "--time does not apply" in select(sales, tmp_path, capsys, *options, "--time", "day")[1]


@pytest.mark.parametrize("words", [(0, 1), ("no", "Yes"), (False, True)])
def test_an_event_makes_the_target_a_survival_time(words, tmp_path, capsys):
    X, y = designs.survival(np.random.default_rng(0))[:2]
    table = pd.DataFrame(X[:, :5], columns=list("abcde")).assign(
        days=y[:, 0], died=np.array(words)[y[:, 1].astype(int)]
    )
    options = ["--target", "days", "--event", "died", "--trees", "60", "--json"]
    record = select(
        table, tmp_path, capsys, *options, "--stability", "2", "--report", str(tmp_path / "r.html")
    )
    assert (record["task"], record["confirmed"]) == ("survival", ["a", "b", "c"])
    assert "must be 1 or yes" in select(table.assign(died=y[:, 1] + 1), tmp_path, capsys, *options)[1]


@pytest.mark.parametrize("method", ["boruta", "mrmr", "forward"])
def test_clusters_are_pointed_out_with_their_option(sales, method, tmp_path, capsys):
    table = sales.assign(size=sales["shop"] * 7 % 11).drop(columns="day")
    assert "--groups shop" in select(table, tmp_path, capsys, "--target", "y", "--method", method)
