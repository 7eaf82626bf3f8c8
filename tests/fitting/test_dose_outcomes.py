"""Dose-response studies whose outcome is not binary."""

from dataclasses import replace
from functools import cache
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import effectlens
from effectlens.effects.dose.response import dose_response
from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.views.pages import panels_of
from effectlens.views.report import report_html
from tests.support.simulated import (
    CUT_POINTS,
    dose_patients,
    dose_patients_study,
    dose_study,
    true_curve,
)

PATIENTS = dose_patients(2000)
DOSES = np.array([10.0, 40.0])


@cache
def fitted(outcome):
    return effectlens.fit(dose_patients_study(outcome), PATIENTS)


def true_level(outcome, dose, at):
    """Over the simulated patients, from the formulas that made them."""
    eta = PATIENTS["baseline"].to_numpy() - true_curve(dose)
    if outcome == "ordinal":
        return expit(eta - CUT_POINTS[at - 1]).mean()
    if outcome == "count":
        return 2 * np.exp(eta).mean() * at / 365.25
    if outcome == "continuous":
        return 8 + 1.5 * eta.mean()
    stroke, death = 0.4 * np.exp(eta), 0.2 * np.exp(true_curve(dose) / 2) * (outcome == "competing")
    return np.mean(stroke / (stroke + death) * -np.expm1(-(stroke + death) * np.sqrt(at / 365.25)))


QUESTIONS = [
    ("time", 100, ["risk_difference", "HR"]),
    ("time", 1000, ["risk_difference", "HR"]),
    ("competing", 1000, ["risk_difference", "HR"]),
    ("ordinal", 1, ["risk_difference", "OR"]),
    ("ordinal", 3, ["risk_difference", "OR"]),
    ("count", 30, ["rate_difference", "rate_ratio"]),
    ("count", 1000, ["rate_difference", "rate_ratio"]),
    ("continuous", None, ["MD"]),
]


@pytest.mark.parametrize(("outcome", "at", "measures"), QUESTIONS)
def test_a_curve_recovers_the_simulated_truth(outcome, at, measures):
    fit = fitted(outcome)
    found = fit.curve(DOSES, at=at, interval=0.99)
    assert list(found["measure"]) == measures * 2 and not fit.problems and not fit.warnings
    difference = [true_level(outcome, dose, at) - true_level(outcome, 0, at) for dose in DOSES]
    for measure, truth in zip(measures, (difference, np.exp(-true_curve(DOSES))), strict=False):
        rows = found[found["measure"] == measure]
        assert ((rows["lower"] < truth) & (truth < rows["upper"])).all()
        assert rows["median"].iloc[1] == pytest.approx(truth[1], rel=0.25)


@pytest.mark.parametrize(("outcome", "at"), [each[:2] for each in QUESTIONS])
def test_stored_averages_match_averaging_over_every_patient(outcome, at):
    fit, trial = fitted(outcome), open_study(dose_patients_study(outcome), PATIENTS)
    endpoint, count = fit.endpoint(at), len(trial.rows)

    def average(dose):
        rows = replace(trial.rows, doses=np.full((count, 1), dose), trial_arm=np.full(count, -1))
        return np.vstack([endpoint.level(x) for _, x in fit.posterior().predictors(rows, 40)]).mean(
            0
        )

    exact = average(13.0) - average(0.0)
    stored = dose_response(fit).difference("alpha", np.array([13.0]), 0, endpoint.at)[0, ::40]
    assert np.sqrt(np.mean((stored - exact) ** 2)) < 0.1 * exact.std()


@pytest.mark.parametrize("outcome", ["time", "competing", "ordinal", "count", "continuous"])
def test_each_dose_alone_and_the_replicates_agree_with_a_true_model(outcome):
    fit = fitted(outcome)
    summary, per_unit = fit.summaries.dose, fit.family.effect(np.ones(1))[0]
    scale = 1.5 / per_unit if outcome == "continuous" else 1
    studied = summary.exposures["alpha"].studied
    assert [each.dose for each in studied] == [5, 10, 20, 40]
    for each in studied:
        assert abs(each.contrast + scale * true_curve(each.dose)) < 3 * each.se < 0.5
    assert {each.kind for each in summary.checks} == {"overall", "drug", "trial"}
    assert all(0.02 < each.probability_higher < 0.98 for each in summary.checks)


@pytest.mark.parametrize(
    ("outcome", "at", "factor", "words"),
    [
        ("time", 200, 1000, "hazard ratio"),
        ("competing", 1000, 1000, "hazard ratio"),
        ("ordinal", "3", 1000, "odds ratio"),
        ("count", None, 100, "rate ratio"),
        ("continuous", None, 1, "mean difference"),
    ],
)
def test_the_page_and_report_speak_of_the_outcomes_own_measures(outcome, at, factor, words):
    fit = fitted(outcome)
    panels = panels_of(fit, "dose", {"dose": 40} | ({"at": at} if at else {}))
    shown = [float(each.value) for each in panels["answer"].stats[:2]]
    truth = [factor * true_level(outcome, dose, int(at or 365.25)) for dose in (0, 40)]
    assert shown == pytest.approx(truth, abs=0.15 * truth[0] if factor > 1 else 0.2)
    typical = panels["curve_0"].draws()[f"{fit.family.words.level} at 40"]
    assert factor * np.median(typical) == pytest.approx(shown[1], rel=0.15)
    assert words in panels["landmarks"].text[-2] and words in panels["check_dose"].text[0]
    assert words in fit.figures("dose")["odds_ratios"].layout.yaxis.title.text.casefold()
    assert ("odds ratio" in str(panels).casefold()) == (outcome == "ordinal")
    assert f"observed {words}s" in report_html(fit)


def test_the_command_answers_for_a_chosen_time_from_a_saved_fit(command, tmp_path):
    fit = fitted("competing")
    fit.save(path := tmp_path / "fit.nc")
    status, table, notes = command("curve", path, "--dose", 20, "--at", 90, "--format", "csv")
    assert status == 0 and "Stroke by 90 days" in notes
    np.testing.assert_allclose(
        pd.read_csv(StringIO(table))["median"], fit.curve(20, at=90)["median"], rtol=1e-6
    )
    with pytest.raises(EffectLensError, match="Too few patients were followed"):
        fit.curve(20, at=5000)
    with pytest.raises(EffectLensError, match="no time or level"):
        fitted("continuous").curve(20, at=1)


def weighted_least_squares(arms):
    """Each dose's mean difference, beside an intercept for each trial, which is the first column."""
    se = (arms["se"] if "se" in arms else arms["sd"] / np.sqrt(arms["n"])).to_numpy()
    doses = pd.get_dummies(arms["dose"], drop_first=True)
    design = np.hstack([doses, pd.get_dummies(arms.iloc[:, 0])]) / se[:, None]
    return np.linalg.lstsq(design, arms["y"] / se)[0][: doses.shape[1]]


def means_study(group, **outcome):
    own = {"kind": "continuous", "column": "y", "harmful": True} | outcome
    return dose_study(outcome=own, treatment=None, groups={"column": group})


@pytest.mark.parametrize(
    ("name", "study", "known"),
    [
        (
            "alogliptin",
            means_study("studyID", se="se"),
            {6.25: (-0.46, 0.09), 12.5: (-0.65, 0.04), 25: (-0.71, 0.04), 50: (-0.76, 0.08)}
            | {100: (-0.68, 0.16)},
        ),
        (
            "aripiprazole",
            "aripiprazole",
            {2: (5.2, 2.2), 5: (7.0, 2.2), 10: (8.7, 2.2), 15: (10.1, 2.2), 20: (10.2, 2.2)}
            | {30: (9.1, 2.2)},
        ),
    ],
)
def test_published_means_meet_their_known_values(shared, name, study, known):
    path = shared(f"data/{name}.csv")
    fit = effectlens.fit(study, path)
    values, errors = np.array(list(known.values())).T
    assert (abs(fit.curve(list(known))["median"] - values) < errors).all() and not fit.problems
    (exposure,) = fit.summaries.dose.exposures.values()
    alone = fit.family.effect(np.array([each.contrast for each in exposure.studied]))
    np.testing.assert_allclose(alone, weighted_least_squares(pd.read_csv(path)), rtol=1e-3)
    said = str(panels_of(fit, "dose", {}))
    assert ("sized by patients" in said) == ("Patients analysed" in said) == (name != "alogliptin")


def test_an_outcome_in_other_units_gives_the_same_curve(shared):
    data, study = (
        pd.read_csv(shared("data/aripiprazole.csv")),
        means_study("id", sd="sd", total="n"),
    )
    other = data.assign(y=data["y"] / 37 + 100, sd=data["sd"] / 37)
    first, second = (effectlens.fit(study, each) for each in (data, other))
    for name in ("median", "sd"):
        np.testing.assert_allclose(
            37 * second.curve([2, 10, 30])[name], first.curve([2, 10, 30])[name], atol=0.2
        )
    one, two = (each.landmarks().set_index("measure")["median"] for each in (first, second))
    assert 37 * two["tau"] == pytest.approx(one["tau"], rel=0.12)
    assert two["ED50"] == pytest.approx(one["ED50"], rel=0.12)
