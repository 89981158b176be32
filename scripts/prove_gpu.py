"""Everything that only a GPU can show, most valuable first, within eight minutes.

Run it in a clone, with the test extra installed. Each step's output goes to a file as it is printed, and
summary.json is rewritten after each step, so a visit that is cut short loses nothing.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PYTHON = [sys.executable, "-u"]
PYTEST = [*PYTHON, "-m", "pytest", "-v", "-p", "no:cacheprovider", "-m", "gpu and not slow"]
BENCHMARKS = [*PYTHON, "-m", "benchmarks", "--engine", "cuda"]
TEST_GROUPS = {
    "forest": ["forest", "dataset", "table", "search"],
    "engines": ["engines"],
    "boruta": ["boruta", "cli", "resampling", "dask", "released", "studies"],
    "arrays": ["filters", "mrmr", "impute", "report", "stand_ins", "core", "files"],
}


class Step(NamedTuple):
    seconds: float  # its own share; it also gets what earlier steps left over
    commands: dict[str, list[str]]  # run side by side, so a benchmark has a step to itself


def _sanitized(tool: str) -> list[str]:
    tests = ["tests/forest/test_twins.py", "-k", "not large and not any_table"]
    return ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *PYTEST, *tests]


STEPS = {
    "check": Step(90, {"check": [*PYTHON, "-m", "gpuboruta", "check"]}),
    "tests": Step(
        130,
        {
            f"tests-{name}": [*PYTEST, *(f"tests/{f}" for f in folders)]
            for name, folders in TEST_GROUPS.items()
        },
    ),
    "sanitizer": Step(70, {tool: _sanitized(tool) for tool in ("memcheck", "racecheck", "initcheck")}),
    "rounds": Step(40, {"rounds": [*BENCHMARKS, "rounds"]}),
    "cuml": Step(70, {"cuml": [*BENCHMARKS, "--quick", "rapids"]}),
    "selections": Step(40, {"selections": [*BENCHMARKS, "boruta"]}),
    "methods": Step(35, {"methods": [*BENCHMARKS, "--quick", "mrmr", "search", "impute"]}),
}


def run_side_by_side(commands: dict[str, list[str]], deadline: float, folder: Path) -> dict[str, str]:
    outcomes, processes = {}, {}
    with ExitStack() as stack:
        for name, command in commands.items():
            if shutil.which(command[0]) is None:
                outcomes[name] = f"not run: {command[0]} is not installed"
                continue
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            processes[name] = subprocess.Popen(
                command, cwd=ROOT, stdout=log, stderr=log, start_new_session=True
            )
            stack.callback(_end, processes[name])
        for name, process in processes.items():
            try:
                status = process.wait(max(0, deadline - time.monotonic()))
                outcomes[name] = f"failed with status {status}" if status else "passed"
            except subprocess.TimeoutExpired:
                outcomes[name] = "out of time"
    return outcomes


def _end(process: subprocess.Popen) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)  # its children too, which would keep the card busy
    process.wait()


def run_steps(steps: dict[str, Step], seconds: float, folder: Path) -> bool:
    """Whether all of them passed. Results of other steps, from an earlier start, stay in the summary."""
    folder.mkdir(parents=True, exist_ok=True)
    path, passed = folder / "summary.json", True
    summary = json.loads(path.read_text()) if path.exists() else {}
    deadline, stretch = time.monotonic(), seconds / sum(step.seconds for step in steps.values())
    for step in steps.values():
        started, deadline = time.monotonic(), deadline + stretch * step.seconds
        for name, outcome in run_side_by_side(step.commands, deadline, folder).items():
            summary[name] = {"outcome": outcome, "seconds": round(time.monotonic() - started)}
            passed &= outcome == "passed"
            print(f"{name:<16}{summary[name]['seconds']:>4} s  {outcome}", flush=True)
        path.write_text(json.dumps(summary, indent=2))
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--start", choices=STEPS, default="check", help="skip the steps before this one")
    parser.add_argument("--seconds", type=float, default=sum(step.seconds for step in STEPS.values()))
    parser.add_argument("--out", type=Path, default=Path("gpu-results"), metavar="FOLDER")
    options = parser.parse_args()
    # Without a card every test would skip, and that must not read as a pass.
    probe = "from gpuboruta.core.device import choose_device; choose_device('cuda')"
    if subprocess.run([*PYTHON, "-c", probe], cwd=ROOT).returncode:
        return 1
    steps = dict(list(STEPS.items())[list(STEPS).index(options.start) :])
    return 0 if run_steps(steps, options.seconds, options.out) else 1


if __name__ == "__main__":
    sys.exit(main())
