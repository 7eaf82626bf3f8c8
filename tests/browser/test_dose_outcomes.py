"""The Dose-response page, for outcomes that are not binary."""

from playwright.sync_api import expect

import effectlens
from tests.browser.reading import serious_faults
from tests.support.browsing import serving
from tests.support.simulated import dose_patients, dose_patients_study

ANSWER = "[data-page=dose] [data-slot=answer]"


def test_a_continuous_outcome_is_answered_in_its_own_units(visit, bundled):
    page = visit("aripiprazole", "dose")
    page.get_by_role("spinbutton", name="Dose", exact=True).fill("5")
    (row,) = bundled("aripiprazole").curve(5).itertuples()
    said = f"{row.median:.1f} ({row.lower:.1f} to {row.upper:.1f}) PANSS points"
    expect(page.locator(ANSWER)).to_contain_text(said)
    assert "odds" not in page.locator("[data-page=dose]:has(form)").inner_text().casefold()
    assert serious_faults(page) == []


def test_the_answer_follows_the_chosen_time(visit, tmp_path):
    fit = effectlens.fit(dose_patients_study("time"), dose_patients(600))
    fit.save(tmp_path / "strokes.nc")
    with serving(tmp_path / "strokes.nc") as server:
        page = visit("strokes", "dose", address=server.address)
        page.get_by_role("spinbutton", name="Dose", exact=True).fill("40")
        page.get_by_role("spinbutton", name="By this time").fill("100")
        fewer = -round(1000 * fit.curve(40, at=100)["median"][0])
        expect(page.locator(ANSWER)).to_contain_text("Stroke by 100 days")
        expect(page.locator(ANSWER)).to_contain_text(f"{fewer} fewer")
