"""A browser, used as a person would use it."""

import base64
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

PATIENCE = 240  # seconds: the first run may have to compile
LAPTOP, PHONE = (1366, 657), (390, 844)


@contextmanager
def serving():
    command = [sys.executable, "-m", "gpuboruta", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            server.url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            yield server
        finally:
            server.terminate()


def programs(*names):
    paths = list(map(shutil.which, names))
    if not all(paths):
        pytest.skip(f"needs {' and '.join(names)} on PATH")
    return paths


def start_chromium(downloads):
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location, driver = programs("chromium", "chromedriver")
    flags = ["--headless", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking"]
    for flag in flags + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def start_firefox(downloads):
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    firefox, driver = programs("firefox", "geckodriver")
    packaged = Path(firefox).with_name("FirefoxApp") / "firefox"  # conda's `firefox` only launches this
    options.binary_location = str(packaged) if packaged.exists() else firefox
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


class Visitor:
    def __init__(self, browser, downloads):
        self.browser, self.downloads, self.script = browser, downloads, browser.execute_script

    def until(self, condition, seconds=PATIENCE):
        from selenium.common import NoSuchElementException, StaleElementReferenceException
        from selenium.webdriver.support.ui import WebDriverWait

        redrawn = (NoSuchElementException, StaleElementReferenceException)
        return WebDriverWait(self.browser, seconds, 0.1, redrawn).until(lambda _: condition())

    def resize(self, size):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def shown(self, selector):
        return self.until(lambda: (element := self.find(selector)).is_displayed() and element)

    def reads(self, selector, words):
        self.until(lambda: words in self.find(selector).text)

    def reach(self, selector):
        """Open its section, and scroll it clear of the bar."""
        element = self.until(lambda: self.find(selector))
        self.script("arguments[0].closest('details')?.setAttribute('open', '')", element)
        self.until(element.is_displayed)
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def choose(self, selector, label):
        from selenium.webdriver.support.ui import Select

        Select(self.reach(selector)).select_by_visible_text(label)

    def give_role(self, column, role):
        self.choose(f'[aria-label="Role of {column}"]', role)

    def enter(self, name, text):
        self.reach(f"[name={name}]").send_keys(text)

    def upload(self, path, target=None):
        self.find("#file").send_keys(str(path))
        if target:
            self.shown("#target")
            self.choose("#target", target)

    def run(self):
        self.shown("#run").click()

    def report(self):
        self.until(lambda: self.find("#result").is_displayed() or self.find("#error").is_displayed())
        assert not self.find("#error").text
        return self.script(
            "return document.getElementById('report').shadowRoot.querySelector('article').innerText"
        )

    def download(self, kind, name):
        path = self.downloads / name
        path.unlink(missing_ok=True)
        self.reach(f"[data-download={kind}]").click()
        self.until(lambda: path.exists() and path.stat().st_size and not list(self.downloads.glob("*.part")))
        return path

    def is_in_view(self, selector):
        return self.script(
            "let {top, bottom} = arguments[0].getBoundingClientRect();"
            "return top >= 0 && bottom <= innerHeight",
            self.shown(selector),
        )

    def overflows(self):
        return self.script("return document.documentElement.scrollWidth > innerWidth")

    def print_to(self, path):
        """On A4, and like a printer without backgrounds."""
        from selenium.webdriver.common.print_page_options import PrintOptions

        options = PrintOptions()
        options.page_width, options.page_height = 21, 29.7
        path.write_bytes(base64.b64decode(self.browser.print_page(options)))
        return path

    def barriers(self):
        """What axe-core finds, which includes any scrolling box that a keyboard cannot reach."""
        if not os.environ.get("GPUBORUTA_AXE"):
            pytest.skip("needs axe-core: set GPUBORUTA_AXE to axe.min.js of its npm package")
        self.script(Path(os.environ["GPUBORUTA_AXE"]).read_text(encoding="utf-8"))
        self.browser.set_script_timeout(PATIENCE)
        found = self.script("return axe.run({resultTypes: ['violations']}).then(found => found.violations)")
        return [
            (rule["id"], rule["nodes"][0]["html"])
            for rule in found
            if rule["impact"] in ("serious", "critical")
        ]
