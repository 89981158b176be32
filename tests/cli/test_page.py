import io
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing

import pandas as pd
import pytest

pytest.importorskip("flask")
pytest.importorskip("waitress")

from gpuboruta.cli.page.app import create_app
from gpuboruta.cli.page.jobs import KEPT_UPLOADS, Workspace


@pytest.fixture
def client(tmp_path):
    with closing(Workspace(tmp_path / "uploads")) as workspace:
        yield create_app(workspace, 100_000, ["localhost"]).test_client()


def upload(client, content, name="t.csv"):
    return "/files/" + client.put("/files", query_string={"name": name}, data=content).json["token"]


def finished(client, url):
    deadline = time.monotonic() + 120
    while (job := client.get(f"{url}/run").json)["state"] == "running" and time.monotonic() < deadline:
        time.sleep(0.05)
    return job


def test_the_page_states_its_limit_and_keeps_to_it(client):
    page = client.get("/").text
    assert 'data-max-bytes="100000"' in page
    assert "//" not in page + client.get("/static/page.css").text
    assert client.put("/files", data=b"x" * 100_001).status_code == 413


def test_other_sites_are_refused(client):
    assert client.put("/files", data=b"a", headers={"Origin": "http://example.com"}).status_code == 403
    assert client.get("/", headers={"Host": "example.com"}).status_code == 400


def test_uploads_stay_in_the_workspace_and_old_ones_go(client, tmp_path):
    urls = [upload(client, b"a,b\n1,2\n", "../../../t.csv") for _ in range(KEPT_UPLOADS + 1)]
    assert (
        len(list(tmp_path.glob("uploads/*/upload/t.csv")))
        == len(list(tmp_path.rglob("t.csv")))
        == KEPT_UPLOADS
    )
    assert client.post(f"{urls[0]}/columns").status_code == 404
    assert client.post(f"{urls[1]}/columns").json["columns"] == ["a", "b"]


def test_a_run_cannot_choose_where_it_writes_and_its_errors_reach_the_page(client, patients, tmp_path):
    url = upload(client, patients.read_bytes())
    client.post(f"{url}/run", data={"target": "outcom"})
    assert "nearest: 'Outcome'" in finished(client, url)["message"]
    assert client.get(f"{url}/output").status_code == 409
    form = {"target": "Outcome", "method": "mrmr", "k": 2, "output": tmp_path / "elsewhere.csv"}
    client.post(f"{url}/run", data=form)
    assert finished(client, url)["state"] == "done"
    assert list(pd.read_csv(io.BytesIO(client.get(f"{url}/output").data))) == ["dose", "ward", "Outcome"]
    assert not (tmp_path / "elsewhere.csv").exists()


@pytest.fixture
def browser(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for argument in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
    ):
        options.add_argument(argument)
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path / "downloads")})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def page_url():
    command = [sys.executable, "-m", "gpuboruta", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


def test_from_upload_to_download_in_a_browser(browser, page_url, patients, tmp_path):
    from selenium.webdriver.support.ui import Select, WebDriverWait

    def shown(selector):
        element = browser.find_element("css selector", selector)
        WebDriverWait(browser, 120, 0.1).until(lambda _: element.is_displayed() and element.is_enabled())
        return element

    patients.write_bytes(patients.read_text(encoding="utf-8").encode("cp932"))
    browser.get(page_url)
    browser.find_element("id", "file").send_keys(str(patients))
    assert "--encoding" in shown("#error").text
    Select(shown("[name=encoding]")).select_by_value("cp932")
    run = shown("#run")
    target = Select(shown("#target"))
    assert "<b>noise</b>" in [option.text for option in target.options]
    target.select_by_visible_text("Outcome")
    shown("#choices summary").click()
    shown("[name=seed]").send_keys("1")
    run.click()

    shown("#download").click()
    download = tmp_path / "downloads" / "patients-selected.csv"
    WebDriverWait(browser, 20, 0.1).until(lambda _: download.exists() and download.stat().st_size)
    kept = pd.read_csv(download)
    assert (list(kept), len(kept), set(kept.ward)) == (["dose", "ward", "Outcome"], 150, {"north", "東棟"})
    requested = browser.execute_script("return performance.getEntriesByType('resource').map(r => r.name)")
    assert {url[: len(page_url)] for url in requested} == {page_url}
    browser.switch_to.frame("report")
    assert "Confirmed: 2" in shown("body").text
    assert browser.execute_script("return [...document.images].map(i => i.naturalWidth > 0)") == [True, True]
