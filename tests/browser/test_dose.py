import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from effectlens.effects.dose_response import dose_response
from effectlens.model.dose_model import TAU
from tests.browser.reading import downloaded, field, panel, plotted, serious_faults, shown
from tests.effects.two_drugs import unlike_drugs


def named(traces, name):
    return next(trace for trace in traces if trace["name"] == name)


@pytest.fixture
def page(visit):
    return visit("antipsychotics", "dose")


@pytest.fixture
def curve(bundled):
    def curve(drug, dose, subgroup="all", measure="risk_difference"):
        found = bundled("antipsychotics").curve(dose, drug=drug)
        return found.set_index(["subgroup", "measure"]).loc[subgroup, measure]

    return curve


def test_the_answer_follows_the_dose_and_marks_extrapolation(page, curve, bundled):
    expect(page.locator("nav button")).to_have_text(["Dose-response", "Evidence", "Fit"])
    expect(page.get_by_text("Simulated data: no number")).to_be_visible()
    field(page, "Drug").select_option("olanzapine")
    field(page, "Dose slider").fill("400")
    expect(panel(page, "answer")).to_contain_text(shown(curve("olanzapine", 400)))
    field(page, "Risk difference").fill("15")
    draws = pd.read_csv(
        downloaded(page, panel(page, "density").get_by_role("button", name="Draws CSV"))
    )
    assert set(draws["data"]) == {"simulated"}
    expect(panel(page, "density")).to_contain_text(
        f"> 15 points) = {(draws['risk_difference'] > 0.15).mean():.1%}"
    )
    for dose, edge in (("10", "starts"), ("2000", "ends")):
        field(page, "Dose slider").fill(dose)
        for name in ("answer", "density", "forest"):
            expect(panel(page, name)).to_contain_text(
                f"Extrapolated: the data for olanzapine {edge}"
            )
    field(page, "Doses").fill("500 2000")
    row = panel(page, "table_two").locator("tbody tr").first
    expect(row).to_contain_text(shown(curve("olanzapine", 500)))
    expect(row.locator("td").last).to_contain_text("extrapolated")
    largest = dose_response(bundled("antipsychotics")).largest_dose("olanzapine")
    assert max(named(plotted(page, "averaged"), "olanzapine")["x"]) == pytest.approx(largest)


def test_typical_curves_follow_the_covariates(page, bundled):
    before = plotted(page, "curve_1")
    field(page, "Body mass index slider").fill("18")
    expected = bundled("antipsychotics").figures("dose", bmi=18)["curve_1"].data
    after = plotted(page, "curve_1")
    assert after[4]["y"] == list(expected[4].y) and after[4]["y"][0] > before[4]["y"][0]
    assert after[0]["x"].count(None) >= 15 and len(after[6]["x"]) == 19


def test_difference_curves_on_the_log_odds_scale(page, curve):
    field(page, "Scale").select_option("log_odds")

    def log_ratio(drug, dose, subgroup="all"):
        return np.log(curve(drug, dose, subgroup, "OR")["median"])

    line = plotted(page, "between_subgroups")[-2]
    expected = log_ratio("paliperidone", line["x"][10], "black") - log_ratio(
        "paliperidone", line["x"][10], "non-black"
    )
    assert line["y"][10] == pytest.approx(expected, abs=0.02)
    line = plotted(page, "between_drugs")[-2]
    expected = log_ratio("paliperidone", line["x"][10]) - log_ratio("olanzapine", line["x"][10])
    assert line["y"][10] == pytest.approx(expected, abs=0.02)
    assert [trace["name"] for trace in plotted(page, "subgroups")[3::4]] == ["black", "non-black"]


def test_ranking_over_a_dragged_range_within_a_subgroup(page, bundled):
    field(page, "From dose slider").fill("100")
    field(page, "To dose slider").fill("500")
    field(page, "Subgroup").select_option("black")
    expected = dose_response(bundled("antipsychotics")).ranking(100, 500, 2).smallest.mean(axis=1)
    expect(panel(page, "ranking").locator("tbody td:nth-child(2)")).to_have_text(
        [f"{p:.1%}" for p in expected]
    )


def test_targets_peaks_and_trials_in_a_real_meta_analysis(visit, bundled):
    page, fit = visit("ssri", "dose"), bundled("ssri")
    field(page, "Certainty").fill("75")
    expect(panel(page, "targets")).to_contain_text("reaches 75% first at dose")
    text = panel(page, "targets").inner_text()
    lowest = float(text.split("first at dose ")[1].split()[0].rstrip("."))
    assert fit.curve(lowest, interval=0.5)["lower"][0] == pytest.approx(0.05, abs=0.001)
    expect(panel(page, "landmarks")).to_contain_text("There is no clear peak")
    tau = np.median(fit.posterior().pooled("sigma")[fit.posterior().names["sigma"].index(TAU)])
    expect(panel(page, "landmarks")).to_contain_text(f"(τ) of {tau:.2f} (")
    arms = fit.summaries.dose.arms
    expected = sorted(np.exp([arm.log_odds_ratio.median for arm in arms]))
    assert len({arm.trial for arm in arms}) == 60
    assert sorted(plotted(page, "forest")[0]["x"]) == pytest.approx(expected, abs=1e-3)
    new, mean, *_ = traces = plotted(page, "trials")
    assert max(new["y"]) > max(mean["y"])
    assert named(traces, "Each arm")["x"] == sorted(arm.dose for arm in arms)
    curve = named(traces, "Mean curve")
    assert curve["y"][10] == pytest.approx(fit.curve(curve["x"][10])["median"][1], abs=1e-3)


def test_unlike_drugs_are_compared_at_doses_of_their_own(visit, tmp_path):
    unlike_drugs().save(tmp_path / "fit.nc")
    page = visit(page="fit")
    page.locator("#fit-saved").set_input_files(tmp_path / "fit.nc")
    expect(panel(page, "answer")).to_contain_text("alpha at 10 mg")
    field(page, "Drug").select_option("beta")
    expect(panel(page, "answer")).to_contain_text("beta at 300 mg")
    doses = panel(page, "ranking").locator("tbody td:nth-child(2)")
    expect(doses).to_have_text(["10", "300"])
    field(page, "Dose of beta slider").fill("50")
    expect(doses).to_have_text(["10", "50 (extrapolated)"])
    field(page, "Against drug").select_option("alpha")
    expect(panel(page, "between_drugs")).to_contain_text("beta at 50 mg against alpha at 10 mg")
    assert serious_faults(page) == []
