import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from gpuboruta.core.device import probe_gpu
from scripts import prove_gpu
from scripts.prove_gpu import STEPS, TEST_GROUPS, Step, run_steps


def python(code):
    return [sys.executable, "-u", "-c", code]


def test_the_steps_fit_in_eight_minutes_and_cover_every_test_folder():
    assert sum(step.seconds for step in STEPS.values()) <= 480
    folders = {path.parent.name for path in Path(__file__).parents[1].glob("*/test_*.py")}
    assert folders == {folder for group in TEST_GROUPS.values() for folder in group}


def test_every_outcome_is_written_and_a_later_start_keeps_the_earlier_ones(tmp_path):
    hang = "import subprocess; child = subprocess.Popen(['sleep', '99']); print(child.pid); child.wait()"
    steps = {
        "first": Step(1, {"hangs": python(hang), "absent": ["no-such-program"]}),
        "second": Step(9, {"fails": python("print('why'); raise SystemExit(3)")}),
    }
    assert not run_steps(steps, 30, tmp_path)
    assert run_steps({"third": Step(1, {"passes": python("")})}, 30, tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert {name: entry["outcome"] for name, entry in summary.items()} == {
        "hangs": "out of time",
        "absent": "not run: no-such-program is not installed",
        "fails": "failed with status 3",
        "passes": "passed",
    }
    assert (tmp_path / "fails.log").read_text() == "why\n"
    grandchild = int((tmp_path / "hangs.log").read_text())
    assert not psutil.pid_exists(grandchild) or psutil.Process(grandchild).status() == psutil.STATUS_ZOMBIE


@pytest.mark.skipif(probe_gpu().works, reason="there is a GPU")
def test_without_a_card_nothing_passes(tmp_path):
    ran = subprocess.run(
        [sys.executable, prove_gpu.__file__, "--out", tmp_path], capture_output=True, text=True
    )
    assert (ran.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "GPU" in ran.stderr
