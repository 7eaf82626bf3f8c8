"""The Patient page for each kind of outcome, and for a factorial trial."""

from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import effectlens
from tests.browser.reading import field, panel, plotted, serious_faults, shown
from tests.support.browsing import serving

SIMULATED = Path(__file__).parents[1] / "formats/v2"


@pytest.fixture(scope="module")
def address():
    with serving(
        *(SIMULATED / f"{x}.nc" for x in ("time", "continuous", "ordinal", "count"))
    ) as running:
        yield running.address


def scored(name, **options):
    return (
        effectlens.load(SIMULATED / f"{name}.nc")
        .predict({"marker": 1}, **options)
        .set_index("measure")
    )


def with_marker(page):
    field(page, "marker").fill("1")
    return page


def figures(page):
    return panel(page, "answer").locator(".stats b")


def is_one_page(page):
    return b"/Count 1\n" in page.pdf(
        format="Letter", margin=dict.fromkeys(("top", "bottom"), "2cm")
    )


def test_the_figures_follow_the_time_and_an_own_risk_stays_with_its_time(visit, bundled):
    page, fit = visit("colon"), bundled("colon")
    name, patient = next(iter(fit.study.patients.items()))
    field(page, "Start from").select_option(name)
    field(page, "By this time").fill("1096")
    found = fit.predict(patient, at=1096).set_index("measure")
    expect(panel(page, "answer")).to_contain_text("Death by 3 years")
    expect(figures(page).first).to_have_text(str(round(1000 * found["median"]["risk_control"])))
    expect(panel(page, "answer")).to_contain_text(
        f"{found['median']['RMST_difference'] / 30.4375:.2f} ("
    )
    control = plotted(page, "picture")[1]
    assert np.interp(3, control["x"], control["y"]) == pytest.approx(
        100 * found["median"]["risk_control"], abs=0.3
    )
    assert is_one_page(page) and serious_faults(page) == []

    field(page, "Your own estimate of the control risk").fill("30")
    expect(figures(page).first).to_have_text("300")
    field(page, "By this time").fill("365")
    expect(page.get_by_text("Your own risk was cleared")).to_be_visible()
    field(page, "By this time").fill("9000")
    expect(page.get_by_role("alert").first).to_contain_text("By this time must be a number from")


def test_competing_events_are_among_the_icons(visit, address):
    icons = panel(visit("time", address=address), "answer").locator(".icons li")
    expect(icons.filter(has_text="first had transplant")).to_have_count(1)
    assert sum(map(int, icons.locator("b").all_inner_texts())) == 1000


def test_a_measurement_shows_its_means_and_how_patients_spread(visit, address):
    page, found = with_marker(visit("continuous", address=address)), scored("continuous")["median"]
    expect(figures(page).first).to_have_text(f"{found['mean_control']:,.0f}")
    expect(figures(page).last).to_have_text(f"{-found['MD']:.0f} lower")
    control = plotted(page, "picture")[0]
    mean = np.average(control["x"], weights=control["y"])
    assert np.sqrt(
        np.average(np.square(control["x"] - mean), weights=control["y"])
    ) == pytest.approx(400, rel=0.2)
    assert is_one_page(page)


def test_a_count_shows_rates_and_the_share_with_each_number_of_events(visit, address):
    page, found = with_marker(visit("count", address=address)), scored("count")["median"]
    expect(figures(page).first).to_have_text(f"{100 * found['rate_control']:.0f}")
    expect(panel(page, "answer")).to_contain_text("per 100 patients a year")
    assert [sum(bars["y"]) for bars in plotted(page, "picture")] == pytest.approx(
        [100, 100], abs=0.01
    )


def test_an_ordinal_outcome_follows_the_chosen_level(visit, address):
    page = with_marker(visit("ordinal", address=address))
    field(page, "Count those who are").select_option("5")
    found = scored("ordinal", at=5)
    expect(panel(page, "ARR")).to_contain_text(shown(found.loc["ARR"]))
    last = plotted(page, "picture")[-1]
    assert last["x"] == pytest.approx(
        100 * found["mean"][["risk_control", "risk_treated"]], rel=1e-3
    )


def test_choosing_another_factor_takes_its_own_control_with_it(visit):
    page = visit("ist")
    field(page, "Treatment").select_option(label="medium-dose heparin")
    expect(panel(page, "answer")).to_contain_text("With no heparin")
    expect(panel(page, "answer")).to_contain_text("Averaged over no aspirin and aspirin")
    bleeds = panel(page, "outcomes").locator("tbody tr").last.locator("td").all_inner_texts()
    assert int(bleeds[1]) > 2 * int(bleeds[0])
