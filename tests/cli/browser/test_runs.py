"""A run is never lost, and can always be stopped."""

import time

import psutil
import pytest

from tests.cli.browser.driving import PATIENCE, serving

pytestmark = pytest.mark.slow

MRMR = "mRMR: a few that differ from each other"


def start_endless(visitor, patients):
    visitor.upload(patients, "Outcome")
    visitor.enter("stability", "100000")
    visitor.run()
    visitor.reads("#step", "repeats")


def is_advancing(visitor):
    visitor.shown("#stop")
    before = visitor.until(lambda: visitor.find("#step").text)
    return visitor.until(lambda: visitor.find("#step").text not in ("", before))


def test_a_run_outlasts_whatever_happens_to_the_page(visitor, server, patients):
    start_endless(visitor, patients)
    assert visitor.is_in_view("#stop")
    assert visitor.is_in_view("#progress")

    visitor.browser.refresh()
    assert is_advancing(visitor)
    assert visitor.shown("#target").get_attribute("value") == "Outcome"
    assert visitor.find("[name=stability]").get_attribute("value") == "100000"

    visitor.browser.get(f"{server.url}static/page.css")
    visitor.browser.back()
    assert is_advancing(visitor)

    visitor.choose("[name=delimiter]", "Comma")
    assert is_advancing(visitor)

    visitor.script("window.realFetch = fetch; window.fetch = () => Promise.reject(new TypeError())")
    visitor.reads("#status", "not answering")
    visitor.script("window.fetch = realFetch")
    visitor.reads("#status", "Repeating")
    assert is_advancing(visitor)

    visitor.script("sessionStorage.clear()")  # as in a new tab
    visitor.browser.refresh()
    assert is_advancing(visitor)


def test_a_result_stays_and_says_when_it_is_out_of_date(visitor, server, patients):
    visitor.upload(patients, "Outcome")
    visitor.choose("[name=method]", MRMR)
    visitor.run()
    report = visitor.report()
    visitor.browser.get(f"{server.url}static/page.css")
    visitor.browser.back()
    assert visitor.report() == report

    visitor.choose("#target", "ward")
    visitor.reads("#stale", "out of date")
    visitor.reads("#status", "out of date")
    visitor.choose("#target", "Outcome")
    assert not visitor.find("#stale").is_displayed()

    visitor.choose("[name=decimal]", "Point, as in 1.5")
    visitor.browser.refresh()
    assert visitor.report() == report
    visitor.reads("#stale", "out of date")


def test_a_forgotten_run_does_not_block_the_next(visitor, patients):
    start_endless(visitor, patients)
    visitor.script("localStorage.clear(); sessionStorage.clear()")
    visitor.browser.refresh()
    visitor.upload(patients, "Outcome")
    visitor.run()
    visitor.reads("#status", "Waiting for another table's run")
    visitor.shown("#stop-other").click()
    assert "Keep" in visitor.report()


@pytest.mark.parametrize(
    ("method", "field", "value", "progress"),
    [("Subset search: exhaustive", "k", "4", "trying"), (MRMR, "stability", "100000", "repeats")],
)
def test_stop_ends_the_work_within_two_seconds(
    visitor, server, wide, tmp_path, method, field, value, progress
):
    narrower = tmp_path / "genes.csv"
    narrower.write_text(
        "".join(",".join(line.split(",")[-39:]) for line in wide.read_text().splitlines(True))
    )
    visitor.upload(narrower, "size")
    visitor.choose("[name=method]", method)
    visitor.enter(field, value)
    visitor.run()
    visitor.reads("#step", progress)
    worker = max(psutil.Process(server.pid).children(), key=lambda child: child.memory_info().rss)
    stop = visitor.shown("#stop")
    stop.click()
    pressed = time.monotonic()
    visitor.until(lambda: not worker.is_running())
    assert time.monotonic() - pressed < 2
    visitor.reads("#status", "Stopped")


def test_sigterm_ends_the_server_and_its_run(visitor, patients):
    with serving() as server:
        visitor.browser.get(server.url)
        start_endless(visitor, patients)
        children = psutil.Process(server.pid).children()
        server.terminate()
        server.wait(PATIENCE)
    visitor.until(lambda: not any(map(is_alive, children)))
    visitor.reads("#status", "not answering")
    visitor.browser.get("about:blank")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
