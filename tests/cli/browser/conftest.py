"""One browser and one server for all of these tests."""

import numpy as np
import pandas as pd
import pytest

from tests.cli.browser.driving import LAPTOP, Visitor, serving, start_chromium


@pytest.fixture(scope="session")
def server():
    pytest.importorskip("flask")
    pytest.importorskip("waitress")
    with serving() as server:
        yield server


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with start_chromium(downloads) as browser:
        yield Visitor(browser, downloads)


@pytest.fixture
def reader(chromium):
    chromium.resize(LAPTOP)
    return chromium


@pytest.fixture
def visitor(reader, server):
    """On the page, with nothing remembered."""
    reader.browser.get(server.url)
    yield reader
    if stop := [button for button in reader.browser.find_elements("id", "stop") if button.is_displayed()]:
        stop[0].click()
        reader.until(lambda: not stop[0].is_displayed())
    reader.browser.get(f"{server.url}static/page.css")
    reader.script("localStorage.clear(); sessionStorage.clear()")


@pytest.fixture(scope="session")
def wide(tmp_path_factory):
    """A file of 2,000 columns and a target, which the first two explain."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2000)).round(2)).add_prefix("gene ")
    path = tmp_path_factory.mktemp("wide") / "genes.csv"
    frame.assign(size=(frame["gene 0"] + frame["gene 1"]).round(2)).to_csv(path, index=False)
    return path
