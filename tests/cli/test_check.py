import json
import os
import re
import time

import numpy as np
import pytest

from gpuboruta.cli import check, child
from gpuboruta.cli.check import parts, trials
from gpuboruta.cli.check.parts import Part
from gpuboruta.core.device import GpuProbe, probe_gpu


@pytest.mark.skipif(probe_gpu().works, reason="there is a GPU")
def test_without_a_gpu_the_cpu_passes_and_the_rest_says_why_not(gpuboruta):
    ran = gpuboruta("check")
    assert ran.status == 0
    assert re.search(r"^passed +Boruta, twelve classes +cpu +pandas$", ran.out, re.MULTILINE)
    assert f"not available 70 parts: {probe_gpu().note}" in ran.out
    assert re.search(r"^18 passed, 0 failed, 70 not available", ran.out, re.MULTILINE)


@pytest.mark.gpu
@pytest.mark.slow
@pytest.mark.kernels
def test_every_part_passes_on_the_gpu(gpuboruta):
    ran = gpuboruta("check", "--json")
    record = json.loads(ran.out)
    assert [part for part in record["parts"] if part["status"] == "failed"] == []
    assert {
        part["status"] for part in record["parts"] if part["input"] == "CuPy" and part["engine"] == "cuda"
    } == {"passed"}
    assert (ran.status, record["machine"]["Engine"]) == (0, "cuda")


class Abort:
    """Ends the process that unpickles it, as a failed assertion in a compiled library does."""

    def __reduce__(self):
        return exec, ("import os; os.write(2, b'no shared memory'); os.abort()",)


class Crashing(Part):
    def __reduce__(self):
        return Abort().__reduce__()


def test_a_crash_is_one_line_and_the_other_parts_go_on(gpuboruta, monkeypatch):
    sound = Part("MRMR", "cpu", "NumPy")
    monkeypatch.setattr(check, "lanes", lambda: [[Crashing(*sound), Part("unknown", "cpu", "NumPy"), sound]])
    ran = gpuboruta("check", "--json")
    assert ran.status == 1
    assert [(part["status"], part["reason"]) for part in json.loads(ran.out)["parts"]] == [
        ("failed", "the process crashed (Aborted): no shared memory"),
        ("failed", "KeyError: 'unknown'"),
        ("passed", ""),
    ]


def test_a_hang_is_ended(monkeypatch):
    with child.Child() as worker:
        first = worker.call(os.getpid)
        with monkeypatch.context() as patch:
            patch.setattr(worker, "patience", 0.2)
            with pytest.raises(child.ChildLost, match="no answer"):
                worker.call(time.sleep, 60)
        assert worker.call(os.getpid) not in (first, os.getpid())


@pytest.mark.parametrize(
    ("method", "error", "status"),
    [
        ("BorutaPy", 1e-15, "failed"),
        ("MRMR", 1e-15, "passed"),
        ("MRMR", 1e-4, "failed"),
        ("MRMR", np.nan, "failed"),
    ],
)
def test_figures_must_be_the_cpus(monkeypatch, method, error, status):
    monkeypatch.setattr(parts, "probe_gpu", lambda: GpuProbe(True, True, "a card"))
    monkeypatch.setattr(
        parts, "attempt", lambda _, engine, kind: np.array([1.0 + (error if engine == "cuda" else 0)])
    )
    assert parts.judge(Part(method, "cuda", "CuPy"))[0] == status


def test_other_columns_than_the_relevant_ones_fail(monkeypatch):
    monkeypatch.setattr(trials, "RELEVANT", [0, 2])
    monkeypatch.setattr(parts, "attempt", trials.attempt.__wrapped__)
    status, reason = parts.judge(Part("MRMR", "cpu", "NumPy"))
    assert (status, reason) == ("failed", "it chose columns [0, 1], but [0, 2] are the relevant ones")


def test_a_card_that_an_installed_cupy_cannot_use_is_a_failure(monkeypatch):
    monkeypatch.setattr(parts, "probe_gpu", lambda: GpuProbe(False, True, "CuPy cannot use it"))
    monkeypatch.setattr(parts, "find_spec", lambda name: True)
    assert parts.judge(Part("MRMR", "cuda", "NumPy")) == ("failed", "CuPy cannot use it")
