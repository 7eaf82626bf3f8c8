import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from effectlens.effects.dose.response import dose_response
from effectlens.model.dose_model import TAU
from tests.browser.reading import downloaded, field, panel, plotted, serious_faults, shown
from tests.effects.two_drugs import unlike_drugs

MARKED = (
    "averaged",
    "targets",
    "odds_ratios",
    "check_dose",
    "curve_0",
    "curve_1",
    "all_drugs",
    "ranking",
    "between_drugs",
    "subgroups",
    "between_subgroups",
    "trials",
)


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
        field(page, "Dose").fill(dose)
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

    line = plotted(page, "between_subgroups")[-3]
    expected = log_ratio("paliperidone", line["x"][10], "black") - log_ratio(
        "paliperidone", line["x"][10], "non-black"
    )
    assert line["y"][10] == pytest.approx(expected, abs=0.02)
    line = plotted(page, "between_drugs")[-3]
    expected = log_ratio("paliperidone", line["x"][10]) - log_ratio("olanzapine", line["x"][10])
    assert line["y"][10] == pytest.approx(expected, abs=0.02)
    assert [trace["name"] for trace in plotted(page, "subgroups")[3:8:4]] == ["black", "non-black"]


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
    expect(panel(page, "targets")).to_contain_text("reaches 75% first at")
    text = panel(page, "targets").inner_text()
    lowest = float(text.split("first at ")[1].split()[0].rstrip("."))
    assert fit.curve(lowest, interval=0.5)["lower"][0] == pytest.approx(0.05, abs=0.001)
    expect(panel(page, "landmarks")).to_contain_text("There is no clear peak")
    tau = np.median(fit.posterior().pooled("sigma")[fit.posterior().names["sigma"].index(TAU)])
    expect(panel(page, "landmarks")).to_contain_text(f"(τ) of {tau:.2f} (")
    arms = fit.summaries.dose.arms
    expected = sorted(np.exp([arm.contrast.median for arm in arms]))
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
    expect(panel(page, "answer")).to_contain_text("With alpha 10 mg")
    field(page, "Drug").select_option("beta")
    expect(panel(page, "answer")).to_contain_text("With beta 300 mg")
    doses = panel(page, "ranking").locator("tbody td:nth-child(2)")
    expect(doses).to_have_text(["10", "300"])
    field(page, "Dose slider").fill("50")
    expect(doses).to_have_text(["10", "50 (extrapolated)"])
    field(page, "Against drug").select_option("alpha")
    expect(panel(page, "between_drugs")).to_contain_text("beta 50 mg against alpha 10 mg")
    assert serious_faults(page) == []


def test_a_pooled_study_answers_for_a_drug_in_its_own_doses(visit, bundled):
    page, expected = visit("ssri", "dose"), bundled("ssri").curve(41).iloc[0]
    expect(field(page, "Drug").locator("option")).to_have_text(
        ["citalopram", "escitalopram", "fluoxetine", "paroxetine", "sertraline"]
    )
    expect(panel(page, "answer")).to_contain_text("With fluoxetine 20 mg/day")
    slider = field(page, "Dose slider")
    for drug, usual, largest in (("escitalopram", "10", "37"), ("sertraline", "100", "200")):
        field(page, "Drug").select_option(drug)
        expect(slider).to_have_value(usual)
        expect(slider).to_have_attribute("max", largest)
    slider.fill("150")
    expect(panel(page, "answer")).to_contain_text("With sertraline 150 mg/day")
    slider.fill("100")
    answer = panel(page, "answer")
    expect(answer).to_contain_text("With sertraline 100 mg/day")
    expect(answer).to_contain_text("41 mg/day (fluoxetine equivalents)")
    placebo, treated, more = (
        int(x.split()[0]) for x in answer.locator(".stats b").all_inner_texts()
    )
    assert treated - placebo == more == round(1000 * expected["median"])
    traces = plotted(page, "averaged")
    assert max(named(traces, "sertraline")["x"]) == 200
    mark = named(traces, "Chosen dose")
    assert (*mark["x"], *mark["y"]) == pytest.approx((100, 100 * expected["median"]), abs=0.01)
    expect(panel(page, "averaged")).to_contain_text(re.compile("rises to .* near .*, then falls"))
    assert "pooled drugs" not in page.locator("main").text_content()


def test_every_panel_answers_at_the_chosen_dose_and_marks_it(page, curve):
    field(page, "Dose").fill("500")
    field(page, "Drug").select_option("olanzapine")
    field(page, "Against drug").select_option("paliperidone")
    field(page, "Difference between drugs").fill("10")
    between = panel(page, "between_drugs")
    expect(between).to_contain_text("olanzapine 500 mg against paliperidone 500 mg")
    saved = pd.read_csv(downloaded(page, between.get_by_role("button", name="Draws CSV")))
    assert saved["dose asked"][0].startswith("500 mg")
    averaged = curve("olanzapine", 500)["median"] - curve("paliperidone", 500)["median"]
    assert saved["difference"].median() == pytest.approx(averaged, abs=0.02)
    expect(between).to_contain_text(f"> 10 points) = {(saved['difference'] > 0.1).mean():.1%}")
    expect(panel(page, "between_subgroups")).to_contain_text("Pr(difference > 0 points) =")
    for name in MARKED:
        expect(panel(page, name)).to_contain_text("500 mg")
        traces = panel(page, name).locator(".plot").evaluate("plot => plot.figure.data")
        assert set(named(traces, "Chosen dose")["x"]) == {500}, name


def test_a_subgroups_curves_keep_to_its_own_data(page, bundled):
    field(page, "Drug").select_option("risperidone")
    field(page, "Subgroup").select_option("black")
    expect(panel(page, "averaged")).to_contain_text("subgroup “black”")
    response = dose_response(bundled("antipsychotics"))
    end = response.studied_range("risperidone", 2)[1]
    assert end < response.largest_dose("risperidone")
    for name in ("averaged", "targets", "odds_ratios", "curve_2", "trials"):
        traces = panel(page, name).locator(".plot").evaluate("plot => plot.figure.data")
        assert max(x for trace in traces for x in trace["x"] if x) == pytest.approx(end), name
        assert [x["name"] for x in traces if x["mode"] == "markers"] == ["Chosen dose"], name
    field(page, "Dose").fill(f"{end + 50:g}")
    expect(panel(page, "averaged")).to_contain_text("Extrapolated")
    saved = downloaded(page, panel(page, "averaged").get_by_role("button", name="SVG")).read_text()
    assert "Subgroup: black" in saved and "Extrapolated: the data for risperidone" in saved
    page.emulate_media(media="print")
    expect(panel(page, "answer").get_by_text("Extrapolated: the data for")).to_be_visible()
    expect(panel(page, "averaged").locator(".plot")).to_be_visible()
    expect(panel(page, "asked")).to_contain_text("black")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1
