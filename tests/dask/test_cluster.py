"""On a real cluster of separate processes."""

import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.ensemble import RandomForestRegressor

from gpuboruta import Boruta
from tests.released.stored import OPTIONS, awkward_tables

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

SMALL_WORKERS = {"gpuboruta.worker-memory": "100 kB"}  # about 200 rows


@pytest.fixture(scope="module")
def cluster():
    Boruta(n_estimators=2, max_iter=1, engine="cpu").fit(*table())  # compile once, not on every worker
    options = dict(
        threads_per_worker=1, dashboard_address="127.0.0.1:0", host="127.0.0.1", memory_limit="4 GB"
    )
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        yield client


def table(rows=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((rows, 5)), columns=list("abcde"))
    X["text"], X["constant"] = rng.choice(["low", "mid", "high"], rows), 1
    y = X["a"] + X["b"] + 2 * (X["text"] == "mid") + rng.standard_normal(rows)
    return X.assign(b=X["b"].mask(rng.random(rows) < 0.1)), y


def boruta(**parameters):
    return Boruta(**{"n_estimators": 31, "max_iter": 16, "engine": "cpu", "random_state": 0, **parameters})


def assert_same(one, other):
    np.testing.assert_array_equal(one.history_.importances, other.history_.importances)
    np.testing.assert_array_equal(one.history_.thresholds, other.history_.thresholds)
    assert one.confirmed_ == other.confirmed_ != []
    np.testing.assert_array_equal(one.summary().p_value, other.summary().p_value)
    assert (one.notes_, one.kinds_, one.task_) == (other.notes_, other.kinds_, other.task_)


def partitioned(*parts, n=4):
    return [dd.from_pandas(part, npartitions=n, sort=False) for part in parts]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def worker_processes(cluster):
    return [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]


def test_every_worker_gets_the_table_once_and_keeps_nothing(client, engine):
    X, y = table()
    held = []

    def listen(history):
        found = client.has_what().items()
        held.append({(at, key) for at, keys in found for key in keys if key.startswith("Share")})

    selector = boruta(verbose=listen, engine=engine).fit(X, y, client=client)
    assert_same(selector, boruta().fit(X, y))
    assert selector.engine_ == engine
    assert "Dask workers: 2 x" in selector.engine_note_
    assert len(set.union(*held)) == len({at for at, _ in held[0]}) == 2
    assert eventually(lambda: not any(client.has_what().values()))


CASES = {
    "classes": lambda X, y: (X, pd.qcut(y, 3, labels=list("pqr")), {}),
    "weights": lambda X, y: (X, y, {"sample_weight": pd.Series(np.arange(len(y)) % 3)}),
    "groups": lambda X, y: (X, y, {"groups": pd.Series(np.arange(len(y)) // 9).map("site {}".format)}),
    "copies": lambda X, y: (X.iloc[np.arange(800) % 600], y.iloc[np.arange(800) % 600], {}),
    "outlier": lambda X, y: (X, y.mask(y.index == 3, 1e6), {}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_dask_frame_gives_the_result_of_one_process(client, case):
    X, y, vectors = CASES[case](*table())
    lazy = dict(zip(vectors, partitioned(*vectors.values(), n=3), strict=True))
    assert_same(boruta().fit(X, y, **vectors), boruta().fit(*partitioned(X, y), **lazy, client=client))


def test_files_with_an_empty_partition(client, tmp_path):
    X, y = table()
    dd.from_pandas(X.assign(y=y, row=X.index), npartitions=4).to_parquet(
        tmp_path, compute_kwargs={"scheduler": "sync"}
    )
    frame = dd.read_parquet(tmp_path)
    frame = frame[frame["row"] % 1000 >= 200]
    selector = boruta().fit(frame[list(X)], frame["y"], client=client)
    assert_same(selector, boruta().fit(X[200:], y[200:]))
    kept = selector.transform(frame[list(X)])
    assert isinstance(kept, dd.DataFrame)
    assert list(kept.columns) == selector.selected_
    with pytest.raises(ValueError, match="feature names"):
        selector.transform(frame)


def test_a_dask_array_uses_the_current_client(client):
    X, y = table()
    X = X[list("abcde")].to_numpy()
    lazy = pytest.importorskip("dask.array").from_array(X, (250, 2))
    with client.as_current():
        selector = boruta().fit(lazy, y.to_numpy())
    assert_same(selector, boruta().fit(X, y))
    np.testing.assert_array_equal(selector.transform(lazy).compute(scheduler="sync"), selector.transform(X))


@pytest.mark.gpu
def test_a_dask_cudf_frame(client):
    pytest.importorskip("dask_cudf")
    X, y = table()
    on_device = [part.to_backend("cudf") for part in partitioned(X, y)]
    assert_same(boruta(engine="cuda").fit(*on_device, client=client), boruta().fit(X, y))


def test_raw_partitions_never_pile_up(client):
    """Each counts, as it is read, the others that its process still holds."""
    X, y = table()

    def read(start):
        import weakref

        from distributed import get_worker

        part, alive = X[start : start + 20].copy(), vars(get_worker()).setdefault("parts_read", [])
        alive.append(weakref.ref(part))
        if sum(held() is not None for held in list(alive)) > 8:
            raise MemoryError("partitions are piling up")
        return part

    with dask.config.set({"dataframe.convert-string": False}):  # which would copy each and drop it
        frame = dd.from_map(read, range(0, 600, 20), meta=X[:0], enforce_metadata=False)
    assert_same(boruta().fit(frame, y, client=client), boruta().fit(X, y))


def test_small_workers_take_random_shares_of_a_sorted_file(client):
    X, y = table()
    order = np.argsort(y > y.median(), kind="stable")  # a partition holds one class
    X, y = X.iloc[order], (y > y.median()).iloc[order]
    with dask.config.set(SMALL_WORKERS):
        selector = boruta(n_estimators=60).fit(*partitioned(X, y), client=client)
        assert_same(selector, boruta(n_estimators=60).fit(X, y, client=client))
    assert selector.confirmed_ == ["a", "b", "text"]
    assert "one of 3 random shares of the rows, about 200 of 600" in repr(selector)


def test_a_checkpoint_from_one_process_resumes_on_the_cluster(client, tmp_path):
    X, y = table()
    boruta(max_iter=4, checkpoint=tmp_path / "run").fit(X, y)
    rounds = []
    resumed = boruta(checkpoint=tmp_path / "run", verbose=lambda history: rounds.append(len(history)))
    assert_same(resumed.fit(*partitioned(X, y), client=client), boruta().fit(X, y))
    assert rounds[0] == 5
    with dask.config.set(SMALL_WORKERS), pytest.raises(ValueError, match="other data"):
        resumed.fit(X, y, client=client)


def test_an_interrupt_keeps_the_rounds_and_frees_the_workers(client):
    def interrupt(history):
        if len(history) == 3:
            raise KeyboardInterrupt

    selector = boruta(verbose=interrupt)
    with pytest.raises(KeyboardInterrupt) as kept_traceback:
        selector.fit(*partitioned(*table()), client=client)
    assert selector.n_iter_ == 3
    assert eventually(lambda: not any(client.has_what().values())), kept_traceback


def test_rows_that_do_not_line_up_are_refused(client):
    X, y = table()
    X, y = X[::-1], y[::-1]
    with pytest.raises(ValueError, match="different indexes"):
        boruta().fit(dd.from_pandas(X, npartitions=2), y, client=client)  # from_pandas sorts
    restless = partitioned(X.reset_index(drop=True))[0].map_partitions(
        lambda part: part.sample(frac=1).set_axis(part.index)
    )
    with pytest.raises(ValueError, match="persist"):
        boruta().fit(restless, y.to_numpy(), client=client)


def test_bad_arguments(client):
    X, y = table()
    with pytest.raises(TypeError, match=r"distributed\.Client, not str"):
        boruta().fit(X, y, client="cluster")
    with pytest.raises(ValueError, match="pass client="):
        boruta().fit(*partitioned(X, y))
    with pytest.raises(ValueError, match="Only the native forest"):
        boruta(estimator=RandomForestRegressor()).fit(X, y, client=client)
    with pytest.raises(ValueError, match="at least 10 rows"):
        boruta().fit(*partitioned(X[:6], y[:6]), client=client)
    with pytest.raises(ValueError, match="lengths must match"):
        boruta().fit(*partitioned(X, y[:50]), client=client)


@pytest.mark.parametrize("source", ["memory", "frame in shares"])
def test_a_worker_killed_mid_run_changes_nothing(client, cluster, source):
    """One is stopped in its tracks, so that it dies with trees outstanding."""
    X, y = table()
    data = (X, y) if source == "memory" else partitioned(X, y)
    victim = worker_processes(cluster)[0]
    killer = threading.Timer(0.5, victim.kill)

    def listen(history):
        if len(history) == 1:
            victim.suspend()
            killer.start()

    with dask.config.set({} if source == "memory" else SMALL_WORKERS):
        expected = boruta().fit(X, y, client=None if source == "memory" else client)
        assert_same(boruta(verbose=listen).fit(*data, client=client), expected)
    assert killer.finished.is_set()
    assert eventually(lambda: not victim.is_running())


def test_rows_are_recognised_whatever_types_the_cut_gives_them():
    """cuDF's integers and booleans come to the host as other types where a partition has a gap."""
    from gpuboruta.engines.dask.frames import _hashes

    parts = [
        pd.DataFrame({"count": [3, 4], "flag": [True, False], "text": pd.Series([None, None], dtype=object)}),
        pd.DataFrame({"count": [5, np.nan], "flag": [None, True], "text": ["a", None]}),
    ]
    whole = _hashes(pd.concat(parts))
    np.testing.assert_array_equal(np.concatenate([_hashes(part) for part in parts]), whole)
    assert len(set(whole)) == 4


@pytest.mark.parametrize("name", ["dates", "levels"])
def test_a_checkpoint_of_the_first_release_goes_on_from_a_frame(client, name, tmp_path):
    X, y, _ = awkward_tables()[name]
    path = shutil.copy(Path(__file__).parents[1] / f"released/257bfd3/checkpoint_{name}.npz", tmp_path)
    resumed = Boruta(max_iter=5, checkpoint=path, **OPTIONS).fit(dd.from_pandas(X, 2), y, client=client)
    assert resumed.n_iter_ == 5
    assert "began under an earlier release" in repr(resumed)
