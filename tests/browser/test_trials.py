"""The Trials page in a browser."""

import pytest
from playwright.sync_api import expect

import effectlens
from tests.browser.reading import downloaded, field, panel, plotted, serious_faults
from tests.support.browsing import serving
from tests.support.simulated import dose_data, dose_study
from tests.support.simulated_trials import network_designs, trials_data, trials_study


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    path = tmp_path_factory.mktemp("fits") / "network.nc"
    data = trials_data(network_designs(16, 5), tau=0.2)
    fit = effectlens.fit(trials_study(), data, out=path, quick=True)
    doses = path.with_name("doses.nc")
    effectlens.fit(dose_study(), dose_data(8, drugs=("alpha", "beta")), out=doses)
    with serving(path, doses) as running:
        yield fit, running.address


def test_the_page_follows_the_chosen_comparison(visit, network):
    fit, address = network
    page = visit("network", "trials", address=address)
    field(page, "Treatment").select_option("drug 3")
    summary = fit.summary(compare=("drug 3", "placebo"))
    median = summary.query("measure == 'OR' and estimand == 'model'")["median"].item()
    expect(panel(page, "answer").locator(".stats b").first).to_have_text(f"{median:.2f}")
    expect(panel(page, "answer")).to_contain_text("Drug 3 against placebo")
    assert plotted(page, "forest")[-1]["x"][-2] == pytest.approx(median, rel=1e-4)
    table = downloaded(page, panel(page, "league").get_by_text("Table CSV")).read_text()
    assert "Every arm" in table and "simulated" in table
    assert serious_faults(page) == []


def test_a_phone_gets_every_figure_without_scrolling_sideways(visit, network):
    page = visit("network", "trials", width=390, address=network[1])
    assert all(plotted(page, name) for name in ("forest", "network", "ranks", "consistency"))
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_dose_study_answers_for_the_chosen_drug(visit, network):
    page = visit("doses", "trials", address=network[1])
    field(page, "Drug").select_option("beta")
    expect(panel(page, "answer")).to_contain_text("Beta")
    expect(panel(page, "answer")).to_contain_text("Spread between trials")
    expect(panel(page, "forest")).to_contain_text("beta")
