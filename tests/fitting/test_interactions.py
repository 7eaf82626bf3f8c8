import numpy as np
import pandas as pd
import pytest
from scipy import stats

import effectlens
from effectlens.views.pages import panels_of
from tests.support.simulated import arms_data, arms_study

COUNTS = {"column": "died", "total": "n", "harmful": True}


def odds_ratios(fit, patients, **options):
    return fit.predict(patients, **options).query("measure == 'OR'")["median"].to_numpy()


def test_opposite_effects_are_each_reported_and_their_covariate_named(shared):
    study = arms_study(
        outcome={"column": "responses", "total": "n", "harmful": False},
        treatment={"column": "arm", "reference": "chemotherapy"},
        covariates={"marker": {}},
    )
    fit = effectlens.fit(study, shared("inputs/meaning/opposite_effects.csv"))
    negative, positive = odds_ratios(fit, {"marker": ["negative", "positive"]})
    assert negative < 0.15 and 2.4 < positive < 2.9
    assert not fit.problems and not fit.warnings
    for page, panel in (
        ("patient", "answer"),
        ("population", "average"),
        ("evidence", "modification"),
    ):
        assert "changes with marker" in " ".join(panels_of(fit, page, {})[panel].text)


def test_the_score_test_is_pearsons_for_a_two_by_two_by_two_table():
    """Equal odds ratios of 1 fit these margins exactly, so every cell expects half."""
    cells = [("placebo", "a", 120), ("drug", "a", 80), ("placebo", "b", 80), ("drug", "b", 120)]
    data = pd.DataFrame(cells, columns=["arm", "site", "died"]).assign(n=200)
    fit = effectlens.fit(arms_study(outcome=COUNTS, covariates={"site": {}}), data, quick=True)
    (test,) = fit.summaries.modifications
    assert (test.statistic, test.degrees) == (pytest.approx(4 * 20**2 / 50, rel=1e-3), 1)
    assert test.p_value == pytest.approx(stats.chi2.sf(test.statistic, 1))


def test_a_covariate_that_only_follows_the_modifier_is_not_named():
    data = arms_data(3000, interaction=0.8)
    data["echo"] = data["marker"] + np.random.default_rng(6).normal(0, 0.7, 3000).round(2)
    fit = effectlens.fit(arms_study(covariates={"echo": {}, "marker": {}}), data, quick=True)
    assert all(test.p_value < 0.001 for test in fit.summaries.modifications)
    assert [x.covariate for x in fit.summaries.modifications if x.is_strong] == ["marker"]


def test_a_named_modifier_interacts_in_every_model_and_is_hardly_shrunk():
    cells = [("placebo", "a", 60), ("drug", "a", 60), ("placebo", "b", 60), ("drug", "b", 36)]
    data = pd.DataFrame(cells * 2, columns=["arm", "marker", "died"]).assign(
        n=200, age=[1] * 4 + [2] * 4
    )
    study = {"outcome": COUNTS, "covariates": {"marker": {}, "age": {"kind": "linear"}}}
    fit = effectlens.fit(arms_study(models={"modifiers": ["marker"]}, **study), data)
    unnamed = effectlens.fit(arms_study(**study), data, quick=True)

    def difference(fit, model):
        return np.diff(
            np.log(odds_ratios(fit, {"age": [1, 1], "marker": ["a", "b"]}, model=model))
        )[0]

    observed = np.log(36 / 164 * 140 / 60)
    assert [difference(fit, x) for x in fit.models] == pytest.approx([observed] * 3, abs=0.02)
    assert difference(unnamed, "interaction") > observed + 0.1
    assert (
        "varied with marker, named in advance" in panels_of(fit, "evidence", {})["methods"].text[0]
    )
    with pytest.raises(effectlens.EffectLensError, match=r"models\.modifiers: .*'marker'"):
        effectlens.fit(arms_study(models={"modifiers": ["markr"]}), data)


def test_an_arm_in_which_everyone_has_the_event_fits_under_a_wide_prior():
    data = pd.DataFrame({"arm": ["placebo", "drug"], "died": [12, 20], "n": 20})
    study = arms_study(outcome=COUNTS, covariates={}, priors={"treatment": {"scale": 5}})
    fit = effectlens.fit(study, data)
    for average in (
        x.average for x in (fit.summaries.populations["constant"], *fit.summaries.sensitivity)
    ):
        assert -0.45 < average.measures["ARR"].median < -0.15
