"""Interrupted runs continue to the result of an unbroken one."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from gpuboruta import Boruta

X = np.random.default_rng(0).standard_normal((120, 8))
Y = X @ np.linspace(0, 1, 8) ** 2


def make(**parameters):
    return Boruta(**{"n_estimators": 40, "max_iter": 40, "engine": "cpu", "random_state": 3, **parameters})


def assert_unbroken(selector):
    expected = make().fit(X, Y)
    assert expected.n_iter_ > 15
    np.testing.assert_array_equal(selector.history_.importances, expected.history_.importances)
    assert selector.summary().equals(expected.summary())


def test_warm_start(engine):
    selector = make(engine=engine, max_iter=12, warm_start=True).fit(X, Y)
    assert_unbroken(selector.rough_fix().set_params(max_iter=40, random_state=None).fit(X, Y))
    assert selector.n_iter_ == 12


def test_ctrl_c_keeps_the_rounds_done(engine):
    def interrupt(history):
        if len(history) == 13:
            raise KeyboardInterrupt

    selector = make(engine=engine, verbose=interrupt, warm_start=True)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, Y)
    assert (selector.n_iter_, selector.stop_reason_) == (13, "it was interrupted")
    assert_unbroken(selector.set_params(verbose=False).fit(X, Y))


def test_ctrl_c_stops_the_threads_inside_a_long_round(request):
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # as in a shell's background job
        signal.signal(signal.SIGINT, signal.default_int_handler)
        request.addfinalizer(lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
    if find_spec("polars"):
        import_module("polars")  # its own handler restarts the waits that a signal would end
    make(max_iter=1).fit(X, Y)
    rows = np.random.default_rng(0).standard_normal((20_000, 5))
    selector, before = make(n_estimators=50_000), threading.active_count()
    timer = threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        selector.fit(rows, rows[:, 0])  # many minutes of work, unless the trees stop
    timer.join()
    assert selector.n_iter_ == 0
    assert threading.active_count() <= before


@pytest.mark.parametrize("moment", ["between rounds", "while saving"])
def test_a_killed_run_resumes(tmp_path, moment, engine):
    path = tmp_path / "run.npz"
    code = f"""
import os, numpy
from gpuboruta.boruta import checkpoint
from tests.boruta.test_faults import X, Y, make
checkpoint._WORK_PER_SAVE = 0
def die(history):
    if len(history) == 13:
        numpy.savez = lambda file, **arrays: (file.write(b"PK"), file.flush(), os._exit(9))
        {moment == "between rounds"} and os._exit(9)
make(checkpoint={str(path)!r}, verbose=die).fit(X, Y)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 9
    rounds = []
    assert_unbroken(
        make(engine=engine, checkpoint=path, verbose=lambda history: rounds.append(len(history))).fit(X, Y)
    )
    assert rounds[0] == 14


@pytest.mark.parametrize(
    ("parameters", "data", "message"),
    [
        ({"alpha": 0.05}, (X, Y), r"other settings \(alpha\)"),
        ({"random_state": 4}, (X, Y), r"other settings \(random_state\)"),
        ({"max_iter": 2}, (X, Y), "past max_iter"),
        ({}, (X[:, ::-1], Y), "other data"),
        ({}, (X, -Y), "other data"),
        ({}, (X, Y, np.arange(120) + 1), "other data"),
    ],
)
def test_other_data_or_settings_are_refused(tmp_path, parameters, data, message):
    path = tmp_path / "run.npz"
    warm = make(max_iter=3, checkpoint=path, warm_start=True).fit(X, Y)
    saved = path.read_bytes()
    for selector in (make(checkpoint=path), warm):
        with pytest.raises(ValueError, match=message):
            selector.set_params(**parameters).fit(*data)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b"PK\x03\x04", b"cos\nabort\n(tR."])
def test_another_file_is_neither_run_nor_overwritten(tmp_path, content):
    path = tmp_path / "data.csv"
    path.write_bytes(content)
    with pytest.raises(ValueError, match="not a whole gpuboruta checkpoint"):
        make(checkpoint=path).fit(X, Y)
    assert path.read_bytes() == content


def test_a_stored_checkpoint_of_version_1_resumes(tmp_path):
    path = shutil.copy(Path(__file__).with_name("checkpoint_v1.npz"), tmp_path)
    rounds = []
    assert_unbroken(make(checkpoint=path, verbose=lambda history: rounds.append(len(history))).fit(X, Y))
    assert rounds[0] == 4
