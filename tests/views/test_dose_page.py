from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import effectlens
from effectlens.model.summaries import PriorConflict
from effectlens.views.pages import panels_of
from tests.effects.two_drugs import unlike_drugs


def chances(table):
    return list(table["Pr(largest)"])


@pytest.mark.parametrize(
    ("common", "why"), [(False, "no common scale"), (True, "No range of doses")]
)
def test_drugs_that_share_no_doses_are_ranked_at_their_own(common, why):
    fit = unlike_drugs(common)
    assert why in panels_of(fit, "dose", {})["ranking"].text[0]
    usual = fit.tables("dose")["ranking"]
    assert list(usual["Dose"]) == [10, 300] and chances(usual)[1] > 95
    effects = list(usual["Risk difference (points)"])
    assert effects == pytest.approx([10, 15], abs=1)
    picked = fit.tables("dose", dose_alpha=40, dose_beta=50)["ranking"]
    assert list(picked["Dose"]) == [40, 50] and chances(picked)[0] > 95
    assert list(picked["Dose, note"]) == ["", "extrapolated"]
    assert [sum(chances(each)) for each in (usual, picked)] == pytest.approx([100, 100], abs=0.11)


def test_unlike_drugs_share_no_axis_and_no_column():
    panels = panels_of(unlike_drugs(), "dose", {"drug": "beta"})
    assert panels["answer"].stats[1].name == "With beta 300 mg" and not panels["answer"].warnings
    assert "alpha" not in str(panels["averaged"]) + str(panels["table_two"])
    assert panels["table_two"].table[0][2:] == ("Dose 100", "Dose 300")
    ends = [panels[f"curve_{n}"].figure["layout"]["xaxis"]["range"][1] for n in (0, 1)]
    assert ends == pytest.approx([40, 300], rel=0.03)
    text = panels_of(unlike_drugs(), "dose", {})["between_drugs"].text[0]
    assert "alpha 10 mg against beta 300 mg" in text
    assert float(text.split(": ")[1].split()[0].replace("−", "-")) == pytest.approx(-5, abs=1)


def test_a_narrowed_ranking_says_so(bundled):
    fit = bundled("antipsychotics")
    low, high = (
        panels_of(fit, "dose", {"rank_from": 300, "rank_to": x})["ranking"] for x in (500, 3000)
    )
    assert not low.warnings and "over doses 300 to 500," in low.text[0]
    end = fit.summaries.dose.exposures["olanzapine"].largest_by_subgroup[0]
    assert f"ranked at doses 300 to {end:g}." in high.warnings[0]
    assert high.table[0] == ("Drug", "Pr(smallest)", "Pr(largest)")


@pytest.mark.parametrize("name", ["averaged", "targets", "odds_ratios", "curve_0", "trials"])
def test_every_curve_is_dotted_up_to_the_lowest_studied_dose(bundled, name):
    traces = panels_of(bundled("ssri"), "dose", {})[name].figure["data"]
    at = next(n for n, trace in enumerate(traces) if trace["name"] == "Extrapolated")
    dotted, full, key = traces[at], traces[at + 1], traces[-1]
    drawn = [x for x, y in zip(dotted["x"], dotted["y"], strict=True) if y is not None]
    assert (drawn[0], drawn[-1], full["x"][0], full["x"][-1]) == (0, 5, 5, 82)
    assert dotted["line"]["dash"] == key["line"]["dash"] == "dot" and key["showlegend"]


def test_each_doses_own_estimate_is_its_two_by_two_tables():
    traces = panels_of(unlike_drugs(), "dose", {})["odds_ratios"].figure["data"]
    (own,) = (trace for trace in traces if trace["name"] == "Each dose alone")
    ratio, se = (1200 / 2800) / (400 / 1600), (1 / 1200 + 1 / 2800 + 1 / 400 + 1 / 1600) ** 0.5
    assert own["x"] == [10, 40] and own["y"] == pytest.approx([ratio, 8 / 3], rel=1e-3)
    assert own["error_y"]["array"][0] == pytest.approx(ratio * np.expm1(1.96 * se), rel=1e-3)


def test_the_check_names_the_doses_outside(bundled):
    check = panels_of(bundled("ssri"), "dose", {})["check_dose"]
    assert "Outside: dose 10." in check.text[0] and not check.warnings
    assert check.figure["data"][-1]["x"] == [10]


def test_an_effective_dose_below_the_data_is_called_extrapolated():
    text = panels_of(unlike_drugs(), "dose", {})["landmarks"].text
    assert "lies below the lowest studied dose, 10: extrapolated" in text[0]
    assert text[1].startswith("No peak")
    assert list(unlike_drugs().landmarks("ALPHA")["extrapolated"]) == [True, False]


def test_a_prior_that_holds_the_answer_is_a_warning():
    fit = unlike_drugs()
    conflict = PriorConflict(
        model=fit.record.default_model, prior="dose", answer="the curve", data_is_higher=True
    )
    fit = replace(fit, summaries=fit.summaries.model_copy(update={"prior_conflicts": (conflict,)}))
    (warning,) = fit.warnings
    assert "“dose”" in warning and panels_of(fit, "dose", {})["answer"].warnings == [warning]


def test_a_fit_with_no_estimates_by_dose_says_how_to_get_them():
    old = effectlens.load(Path(__file__).parents[1] / "formats/v1/dose.nc")
    panels = panels_of(old, "dose", {})
    assert "Fit the study again" in panels["odds_ratios"].notes[-1] and "check_dose" not in panels
