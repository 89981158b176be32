"""The preview, the controls and the messages."""

import numpy as np
import pandas as pd
import pytest

from gpuboruta.cli.page.uploads import KEPT_UPLOADS
from tests.cli.browser.driving import PHONE

pytestmark = pytest.mark.slow

MRMR = "mRMR: a few that differ from each other"


def test_a_bad_file_gets_plain_words_in_view(visitor, tmp_path):
    (tmp_path / "cut.xlsx").write_bytes(b"PK\x03\x04" + bytes(200))
    visitor.upload(tmp_path / "cut.xlsx")
    visitor.reads("#error", "damaged")
    assert "EOCD" not in visitor.find("#error").text
    assert visitor.is_in_view("#error")


def test_the_preview_shows_each_column_and_keeps_every_role(visitor, patients):
    visitor.upload(patients, "Outcome")
    first = pd.read_csv(patients, dtype=str).dose[0]
    assert all(part in visitor.find("[data-name=dose]").text for part in (first, "numbers", "3 missing"))
    visitor.reach('[aria-label="Read as text: <b>noise</b>"]').click()
    visitor.reads("[data-name='<b>noise</b>']", "categories")
    visitor.give_role("id", "Leave out")
    visitor.give_role("ward", "Leave out")
    visitor.give_role("dose", "Explain")
    assert visitor.find("#target").get_attribute("value") == "dose"
    visitor.give_role("Outcome", "Explain")
    visitor.choose("[name=method]", MRMR)
    visitor.run()
    assert "Excluded: “id”, “ward”" in visitor.report()


def test_arrow_keys_pass_over_a_role_without_taking_it(visitor, patients):
    from selenium.webdriver import Keys

    visitor.upload(patients, "Outcome")
    visitor.reach('[aria-label="Role of id"]').send_keys(Keys.DOWN, Keys.DOWN)
    assert (
        visitor.find("#roles-given").text.translate({0x2068: "", 0x2069: ""})
        == "Judge: 3. Explain: Outcome. Keep: id."
    )


def test_a_column_that_cannot_be_read_can_be_left_out(visitor, patients):
    frame = pd.read_csv(patients).assign(level=[*range(149), "pending"])
    frame.to_csv(patients, index=False)
    visitor.upload(patients, "Outcome")
    visitor.reads("[data-name=level]", "“Values that mean missing”")
    visitor.run()
    visitor.reads("#error", "“Values that mean missing”")
    visitor.give_role("level", "Leave out")
    visitor.run()
    visitor.shown("#result")


def test_a_caution_leads_to_the_role_that_settles_it(visitor, tmp_path):
    random, site = np.random.default_rng(0), np.repeat(range(20), 10)
    frame = pd.DataFrame(random.normal(size=(20, 5))[site].round(2), columns=[*"abcd", "ticks"])
    frame = frame.assign(site=[f"site {at}" for at in site], ticks=frame.ticks + random.normal(size=200))
    frame.sample(frac=1, random_state=0).to_csv(tmp_path / "ticks.csv", index=False)
    visitor.upload(tmp_path / "ticks.csv", "ticks")
    visitor.run()
    assert "Give “site” the role “Group”" in visitor.report().partition("The columns that")[0]
    visitor.reads("#step", "caution")
    visitor.give_role("site", "Group")
    visitor.run()
    visitor.until(lambda: "--groups site" in visitor.report())
    assert "the role “Group”" not in visitor.report()


def test_2000_columns_can_be_searched_and_given_roles(visitor, wide):
    visitor.upload(wide, "size")
    visitor.reads("#place", "1 to 25 of 2,001")
    visitor.reach("#next").click()
    visitor.give_role("gene 30", "Keep")
    visitor.reach("#search").send_keys("gene 1")
    visitor.reads("#all-label", "1,111")
    visitor.choose("#all-roles", "Leave out")
    visitor.reads("#roles-given", "Judge: 888.")
    assert len(visitor.browser.find_elements("css selector", "#columns tr")) == 25
    visitor.choose("[name=method]", MRMR)
    visitor.run()
    assert "888 columns" in visitor.report()


def test_a_workbooks_sheets_are_a_list(visitor, patients, tmp_path):
    with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
        pd.read_csv(patients).to_excel(book, sheet_name="Patients", index=False)
        pd.DataFrame({"site": ["a", "b"], "beds": [10, 20]}).to_excel(book, sheet_name="<Sites>", index=False)
    visitor.upload(tmp_path / "study.xlsx")
    visitor.reads("#notes", "“Worksheet” chooses another")
    visitor.choose("[name=sheet]", "<Sites>")
    visitor.reads("#columns", "beds")
    visitor.browser.refresh()
    visitor.reads("#columns", "beds")


def test_the_button_always_starts_a_run_or_says_why_not(visitor, patients):
    visitor.upload(patients)
    visitor.shown("#target")
    visitor.run()
    visitor.reads("#error", "“The column to explain”")

    visitor.choose("#target", "Outcome")
    visitor.enter("stability", "1")
    visitor.reach("#settings summary").click()
    visitor.run()
    visitor.reads("#error", "“Repeats to check firmness” takes a whole number from 2 up")
    visitor.shown("[name=stability]").clear()

    visitor.enter("header-row", "1")
    visitor.run()
    assert "--header-row 1" in visitor.report()


def test_a_download_after_the_upload_has_expired_is_a_message(visitor, patients):
    visitor.upload(patients, "Outcome")
    visitor.choose("[name=method]", MRMR)
    visitor.run()
    visitor.report()
    for _ in range(KEPT_UPLOADS):
        visitor.script("return fetch('files', {method: 'PUT', body: 'a,b'}).then(answer => answer.status)")
    before = set(visitor.downloads.iterdir())
    visitor.reach("[data-download=table]").click()
    visitor.reads("#error", "Choose the file again")
    assert set(visitor.downloads.iterdir()) == before


def test_nothing_bars_a_keyboard_a_screen_reader_or_a_phone(visitor, patients):
    assert visitor.barriers() == []
    visitor.upload(patients, "Outcome")
    visitor.give_role("id", "Leave out")
    visitor.run()
    visitor.report()
    visitor.choose("#target", "Choose a column")
    visitor.run()
    visitor.shown("#error")
    visitor.script("document.querySelectorAll('details').forEach(section => section.open = true)")
    assert visitor.barriers() == []
    visitor.resize(PHONE)
    assert not visitor.overflows()
    assert visitor.barriers() == []
