"""Saved plots and CSVs: made from what is on screen, and saying what was asked."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.acting import retype
from tests.browser.reading import field, panel


def download_button(page, name, kind):
    return panel(page, name).locator(f"[data-kind={kind}]")


def test_an_input_error_gives_no_file_and_the_next_is_for_the_mended_patient(
    visit, watch_downloads, bundled
):
    page = visit()
    saved = watch_downloads(page)
    field(page, "Start from").select_option("Mock patient 1")
    draws = download_button(page, "estimates", "draws")
    expect(draws).to_be_visible()
    retype(field(page, "Age"), "810")
    expect(page.get_by_role("alert")).to_contain_text("Age must be")
    for button in (draws, download_button(page, "ARR", "svg")):
        button.dispatch_event("click")
    page.wait_for_selector("form[aria-busy]", state="detached")
    saved(0)

    retype(field(page, "Age"), "81")
    draws.click()
    ((name, content),) = saved(1).items()
    table, fit = pd.read_csv(io.BytesIO(content)), bundled("gusto")
    expected = fit.predict(fit.study.patients["Mock patient 1"] | {"age": 81}).set_index("measure")
    assert table["interaction_ARR"].median() == pytest.approx(expected.loc["ARR", "median"])
    assert "Age: 81 years" in table["patient asked"][0]
    assert table["comparison asked"][0] == "tPA against SK"
    assert name.startswith("gusto") and "tpa-against-sk" in name and "81" not in name


@pytest.mark.also_in_firefox
def test_a_burst_of_clicks_loses_no_file(visit, watch_downloads):
    page = visit()
    saved = watch_downloads(page)
    for name in ("ARR", "what_if"):
        expect(download_button(page, name, "svg")).to_be_visible()
    buttons = page.locator("[data-page=patient] [data-kind]:not([hidden]):visible")
    count = buttons.evaluate_all("buttons => buttons.map(button => button.click()).length")
    assert count > 10  # Chromium lets no more than ten through at once.
    for name, content in saved(count).items():
        assert (b"\x89PNG" if name.endswith(".png") else b"tPA against SK") in content, name


def test_a_dose_plot_carries_its_drug_dose_subgroup_and_warning(visit, watch_downloads):
    page = visit("antipsychotics", "dose")
    saved = watch_downloads(page)
    field(page, "Drug").select_option("olanzapine")
    subgroup = field(page, "Subgroup").locator("option").last.text_content()
    field(page, "Subgroup").select_option(label=subgroup)
    retype(field(page, "Dose"), "2000")
    expect(panel(page, "answer")).to_contain_text("Extrapolated")
    for kind in ("svg", "draws"):
        download_button(page, "density", kind).click()
    for name, content in saved(2).items():
        assert all(part in name for part in ("simulated", "olanzapine", "2000-mg")), name
        assert name.count("olanzapine") == name.count("2000") == 1, name
        assert all(part in content.decode() for part in ("olanzapine", subgroup, "Extrapolated"))
