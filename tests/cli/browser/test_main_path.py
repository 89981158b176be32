import pandas as pd

from tests.cli.browser.driving import Visitor, start_firefox


def from_upload_to_download(visitor, patients, url):
    patients.write_bytes(patients.read_text(encoding="utf-8").encode("cp932"))
    visitor.upload(patients)
    visitor.reads("#error", "“Language of the text”")
    assert visitor.browser.switch_to.active_element.get_attribute("name") == "encoding"
    visitor.choose("[name=encoding]", "Japanese (Windows)")
    visitor.reads("#columns", "<b>noise</b>")
    visitor.give_role("Outcome", "Explain")
    visitor.give_role("id", "Keep")
    visitor.enter("seed", "1")
    visitor.run()
    assert "Keep these 2 columns of 3" in visitor.report()

    kept = pd.read_csv(visitor.download("table", "patients-selected.csv"), dtype=str, keep_default_na=False)
    assert (list(kept), len(kept), set(kept.ward)) == (
        ["id", "dose", "ward", "Outcome"],
        150,
        {"north", "東棟"},
    )
    book = pd.read_excel(visitor.download("workbook", "patients-selected.xlsx"), dtype=str, engine="openpyxl")
    assert (list(book), list(book.id)) == (list(kept), list(kept.id))
    assert "Keep these 2" in visitor.download("report", "patients-report.html").read_text(encoding="utf-8")

    requested = visitor.script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert {address[: len(url)] for address in requested} == {url}
    images = "[...document.getElementById('report').shadowRoot.querySelectorAll('img')]"
    assert visitor.script(f"return {images}.map(image => image.naturalWidth > 0)") == [True, True]
    visitor.browser.refresh()
    assert "Keep these 2 columns of 3" in visitor.report()
    assert not visitor.find("#stale").is_displayed()


def test_in_chromium(visitor, server, patients):
    from_upload_to_download(visitor, patients, server.url)


def test_in_firefox(server, patients, tmp_path):
    with start_firefox(tmp_path / "downloads") as browser:
        browser.get(server.url)
        from_upload_to_download(Visitor(browser, tmp_path / "downloads"), patients, server.url)
