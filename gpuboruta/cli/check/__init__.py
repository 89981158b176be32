"""`gpuboruta check`: every engine and method on small tables, against answers that are known."""

import argparse
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from gpuboruta.cli.check.parts import FAILED, NOT_AVAILABLE, PASSED, Part, judge, lanes
from gpuboruta.cli.child import Child, ChildLost
from gpuboruta.cli.info import describe_machine, format_rows
from gpuboruta.cli.messages import say

Result = dict[str, str]


def run(options: argparse.Namespace) -> int:
    say("Checking. The first run compiles, which takes about a minute.")
    started = time.monotonic()
    with Child() as first, Child() as second, Child() as third, ThreadPoolExecutor(3) as pool:
        try:
            results = list(chain.from_iterable(pool.map(_run_parts, (first, second, third), lanes())))
            machine = _machine(second)
        finally:
            for child in (first, second, third):
                child.close()  # or Ctrl-C would wait for every part
    counts = Counter(result["status"] for result in results)
    seconds = round(time.monotonic() - started, 1)
    if options.json:
        print(json.dumps({"machine": machine, "parts": results, "seconds": seconds}, indent=2))
    else:
        tally = ", ".join(f"{counts[status]} {status}" for status in (PASSED, FAILED, NOT_AVAILABLE))
        print(*_lines(results), "", format_rows(machine), "", f"{tally}, in {seconds:.0f} s.", sep="\n")
    return 1 if counts[FAILED] else 0


def _run_parts(child: Child, parts: list[Part]) -> list[Result]:
    results = []
    for part in parts:
        try:
            status, reason = child.call(judge, part)
        except ChildLost as loss:
            status, reason = FAILED, str(loss)
        if status == FAILED:
            child.stop()  # after a CUDA error, all later work in that process fails too
        results.append({**part._asdict(), "status": status, "reason": reason})
    return results


def _machine(child: Child) -> dict[str, str]:
    try:
        return child.call(describe_machine)
    except ChildLost as loss:
        return describe_machine(gpu_fault=f"asking about it failed: {loss}")


def _lines(results: list[Result]) -> list[str]:
    """A line for each part that ran, and one for each reason why others did not."""
    ran = [result for result in results if result["status"] != NOT_AVAILABLE]
    absent = Counter(result["reason"] for result in results if result["status"] == NOT_AVAILABLE)
    return [
        *(
            "{status:<14}{method:<28}{engine:<6}{input:<8}{reason}".format(**result).rstrip()
            for result in ran
        ),
        *(f"{NOT_AVAILABLE:<14}{count} parts: {reason}" for reason, count in absent.items()),
    ]
