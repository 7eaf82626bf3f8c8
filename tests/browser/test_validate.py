"""Validating on the Score page."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser.acting import open_tab
from tests.browser.reading import downloaded, serious_faults
from tests.support.browsing import serving
from tests.support.simulated import arms_data


def test_a_list_with_outcomes_is_validated(browser, small_fit, tmp_path):
    small_fit.save(tmp_path / "fit.nc")
    data = arms_data(2000, seed=1).astype({"died": float})
    data.loc[:6, "died"] = None
    data.to_csv(path := tmp_path / "ours.csv", index=False)
    expected = small_fit.validate(path)
    with serving(tmp_path / "fit.nc") as server, browser.new_page() as page:
        page.goto(server.address)
        open_tab(page, "Score a list")
        expect(page.locator(".scoring .outcomes")).to_contain_text("Death, 1 for the event")
        page.locator("#score-patients").set_input_files(path)
        expect(page.get_by_text("Upload complete")).to_be_visible()
        page.get_by_role("button", name="Validate").click()
        answer = page.locator(".answer.validation")
        expect(answer.locator(".lead")).to_have_text(expected.page.verdict.lead)
        expect(answer).to_contain_text("Left out for a missing outcome: 7 patients.")
        expect(page.locator("placed-plot.js-plotly-plot")).to_have_count(3)
        assert serious_faults(page) == []

        saved = pd.read_csv(downloaded(page, page.get_by_text("Download the numbers")))
        pd.testing.assert_series_equal(saved["observed"], expected.table["observed"])
        assert set(saved["data"]) == {"simulated"}
        whole = downloaded(page, page.get_by_text("Download this as a page")).read_text("utf-8")
        assert expected.page.verdict.lead in whole

        page.get_by_label("What they had").select_option(label="drug")
        expect(page.get_by_text("Validate it again")).to_be_visible()
