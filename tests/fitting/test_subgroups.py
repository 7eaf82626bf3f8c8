"""Crude comparisons, subgroups and heterogeneity, against closed forms and simulated truth."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import effectlens
from effectlens.examples.catalogue import open_study
from effectlens.families.binary import Binary
from effectlens.families.endpoint import Endpoint
from effectlens.fitting.summaries.observed import observe
from tests.support.simulated import arms_data, arms_study

REACH = NormalDist().inv_cdf(0.945)
COUNTS = {
    "outcome": {"column": "events", "total": "n", "harmful": True},
    "treatment": {"column": "arm", "reference": "a"},
}


def observed(rows, **study):
    trial = open_study(COUNTS | study, pd.DataFrame(rows, columns=["trial", "arm", "events", "n"]))
    return observe(trial, [[1], [0]], Endpoint.of(Binary(), trial.study.outcome), np.empty(0))


def ends(estimate):
    return estimate.median, estimate.lower, estimate.upper


def woolf(a, b, c, d):
    return (
        a
        * d
        / (b * c)
        * np.exp(REACH * np.sqrt(1 / a + 1 / b + 1 / c + 1 / d) * np.array([0, -1, 1]))
    )


@given(*[st.integers(5, 3000)] * 4)
def test_a_crude_odds_ratio_is_woolfs(a, b, c, d):
    found = observed([("x", "b", a, a + b), ("x", "a", c, c + d)])
    assert ends(found.effect) == pytest.approx(woolf(a, b, c, d), rel=5e-3)
    assert found.difference.median == pytest.approx(c / (c + d) - a / (a + b), abs=1e-4)


def test_trials_are_not_mixed_even_where_one_has_no_events():
    """The odds ratio is 0.5 in each trial with events, and about 3 if they are mixed."""
    rows = [("x", "a", 200, 1000), ("x", "b", 10, 90), ("y", "a", 80, 100), ("y", "b", 600, 900)]
    rows += [("z", "a", 0, 50), ("z", "b", 0, 50)]
    found = observed(rows, groups={"column": "trial", "intercepts": "independent"})
    assert found.effect.median == pytest.approx(0.5, abs=1e-3) and found.levels is None


def test_a_crude_hazard_ratio_is_coxs(shared):
    """Cox's model gives 0.690, with a 95% interval of 0.546 to 0.870."""
    outcome = {"kind": "time", "column": "died", "event": 1, "time": "days", "harmful": True}
    treatment = {"column": "rx", "reference": "Obs", "compare": ["Lev+5FU", "Obs"]}
    study = {"outcome": outcome, "treatment": treatment}
    found = effectlens.fit(study, shared("data/colon.csv"), quick=True).summaries.crude[0].observed
    assert ends(found.effect) == pytest.approx(
        0.690 * np.exp(REACH * np.log(0.870 / 0.546) / 3.92 * np.array([0, -1, 1])), rel=0.01
    )


@pytest.fixture(scope="module")
def varying():
    data = arms_data(4000, interaction=0.6)
    return data, effectlens.fit(arms_study(), data, quick=True)


def subgroups(fit, covariate):
    return {x.label: x for x in fit.summaries.heterogeneity.subgroups if x.covariate == covariate}


def test_a_level_is_observed_as_in_the_data_and_shrunken_as_its_patients_are_scored(varying):
    data, fit = varying
    for level, found in subgroups(fit, "stage").items():
        own = data[data["stage"] == level]
        (d, c), (b, a) = pd.crosstab(own["arm"] == "drug", own["died"]).to_numpy()
        assert ends(found.observed.effect) == pytest.approx(woolf(a, b, c, d), rel=5e-3)
        assert found.observed.patients == len(own)
        scores = fit.predict(own[["age", "marker", "stage"]], model="interaction").set_index(
            "measure"
        )
        assert found.difference.mean == pytest.approx(scores.loc["ARR", "mean"].mean(), abs=0.002)
        assert np.log(found.effect.median) == pytest.approx(
            np.log(scores.loc["OR", "median"]).mean(), abs=0.02
        )


def test_a_planted_interaction_shows_in_the_thirds_and_in_the_spread(varying):
    _, fit = varying
    low, middle, high = (x.effect.median for x in subgroups(fit, "marker").values())
    assert low < 0.7 * middle < 0.49 * high
    spread = fit.summaries.heterogeneity.effect_sd
    assert spread.lower < 0.6 < spread.upper < 0.9


def test_a_level_with_few_events_in_one_arm_is_hidden_with_another():
    data = arms_data(1200)
    cell = data.index[(data["stage"] == "late") & (data["arm"] == "drug")]
    data.loc[cell, "died"] = [1, 1] + [0] * (len(cell) - 2)
    found = subgroups(effectlens.fit(arms_study(), data, quick=True), "stage")
    hidden = {x.label for x in found.values() if not any(x.observed.model_dump().values())}
    assert hidden == {"late", "middle"}


def test_thirds_are_cut_where_the_stored_bands_are(small_fit):
    stored = {x.label.split()[-1] for x in small_fit.summaries.covariates["age"].by_outcome}
    cuts = {label.split()[-1] for label in subgroups(small_fit, "age")}
    assert len(cuts) == 2 and cuts <= stored


def test_a_pooled_comparison_does_not_give_away_the_one_hidden_trial_in_it():
    events = {
        "v": {"b": 15, "c": 15},  # Hidden along with y, but not in the comparison of b with a.
        "x": {"a": 30, "b": 20},
        "y": {"a": 30, "b": 2},
        "z": {"a": 30, "c": 20},
        "w": {"a": 25, "c": 15},
    }
    rows = [
        (trial, arm, int(n < count))
        for trial, arms in events.items()
        for arm, count in arms.items()
        for n in range(100)
    ]
    groups = {"column": "trial", "intercepts": "independent"}
    study = COUNTS | {"outcome": {"column": "died", "harmful": True}, "groups": groups}
    fit = effectlens.fit(study, pd.DataFrame(rows, columns=["trial", "arm", "died"]), quick=True)
    found = {fit.record.arms[x.pair[0]]: x.observed for x in fit.summaries.crude}
    assert not any(found["b"].model_dump().values())
    assert found["c"].difference.median == pytest.approx(0.1)
