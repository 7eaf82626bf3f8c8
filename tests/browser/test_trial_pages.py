"""The pages about a whole trial: Population and Evidence."""

import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser.reading import downloaded, field, panel


def test_the_population_page_leads_with_figures_that_agree(visit, bundled):
    page = visit("gusto", "population")
    stored = bundled("gusto").summaries.populations["interaction"].average.measures
    control, fewer = (round(1000 * stored[x].median) for x in ("risk_control", "ARR"))
    figures = panel(page, "average").locator(".stats b")
    expect(figures).to_have_text([str(control), str(control - fewer), f"{fewer} fewer"])
    expect(panel(page, "ARR_by_risk")).to_contain_text(
        re.compile(r"rises to 3\.\d points near \d\d%, then falls")
    )
    field(page, "Model").select_option("constant")
    expect(panel(page, "average")).to_contain_text("one odds ratio for everyone")
    saved = pd.read_csv(downloaded(page, panel(page, "quarters").get_by_text("Table CSV")))
    assert set(saved["model asked"]) == {"One odds ratio for all"}
    assert set(saved["comparison asked"]) == {"tPA against SK"}


def test_the_evidence_page_opens_on_a_verdict_without_codes(visit):
    page = visit("ist", "evidence")
    expect(panel(page, "verdict").locator(".stats b")).to_have_text(["Passed", "Passed", "150"])
    shown = page.locator("[data-page=evidence]")
    expect(shown.locator("[data-slot]:visible")).to_have_count(1)
    expect(panel(page, "table_one")).to_contain_text("Atrial fibrillation is missing")
    assert not re.search(r"RATRIAL|\bN 69|0\.000000", shown.text_content())
