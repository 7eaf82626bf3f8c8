"""Whole fits of simulated trials, in each family."""

from functools import cache

import arviz_stats
import numpy as np
import pandas as pd
import pytest

import effectlens
from effectlens import EffectLensError
from effectlens.effects import averaging
from effectlens.examples.catalogue import open_study
from effectlens.families.endpoint import Endpoint
from effectlens.families.registry import family_of
from effectlens.fitting.summaries.sample import describe_sample
from effectlens.model.ladder import arms_model
from tests.model.test_disclosure import everything_written, near
from tests.support.simulated import OUTCOMES, arms_study, outcome_of, outcomes_data

DATA, PATIENT = outcomes_data(400), {"marker": 0.5}
BINARY = {"kind": "binary", "column": "died", "harmful": True}
EACH_OUTCOME = pytest.mark.parametrize("name", OUTCOMES)


def study_of(outcome, covariates=(), **changes):
    return arms_study(
        outcome=outcome, covariates={x: {"kind": "linear"} for x in covariates}, **changes
    )


def fit_of(outcome, data=DATA, covariates=(), **changes):
    return effectlens.fit(study_of(outcome, covariates, **changes), data, quick=True)


@cache
def adjusted(name):
    return fit_of(outcome_of(name), covariates=["marker"])


@cache
def unadjusted(name):
    return fit_of(outcome_of(name))


def results(fit, **options):
    return fit.summary(**options).set_index(["estimand", "measure"])[["median", "sd"]]


def assert_alike(one, other):
    """To within the noise of two runs of the sampler."""
    assert ((one["median"] - other["median"]).abs() / one["sd"]).max() < 0.12
    np.testing.assert_allclose(other["sd"], one["sd"], rtol=0.1)


def scaled(table, pattern, factor):
    return table.mul(
        np.where(table.index.get_level_values(1).str.match(pattern), factor, 1), axis=0
    )


@pytest.mark.parametrize("name", ["time", "competing", "count"])
def test_days_and_years_give_the_same_answer(name):
    years = fit_of(outcome_of(name, time_unit="years"), DATA.assign(days=DATA["days"] / 365.25))
    assert_alike(results(unadjusted(name), at=730.5), scaled(results(years, at=2), "RMST", 365.25))


def test_grams_and_kilograms_give_the_same_answer():
    kilograms = fit_of(outcome_of("continuous", unit="kg"), DATA.assign(grams=DATA["grams"] / 1000))
    assert_alike(results(unadjusted("continuous")), 1000 * results(kilograms))


def test_reversing_the_levels_inverts_the_odds_ratio():
    reverse = fit_of(outcome_of("ordinal", levels=[5, 4, 3, 2, 1], harmful=False))
    ours = results(unadjusted("ordinal"), at=4)
    theirs = results(reverse, at=3, compare=("placebo", "drug"))
    same = [("model", "OR"), ("average", "OR"), ("average", "ARR")]
    assert_alike(ours.loc[same], theirs.loc[same])
    assert_alike(
        *(results(x).loc[[("average", "superiority")]] for x in (unadjusted("ordinal"), reverse))
    )


def test_two_levels_match_the_binary_fit():
    binary = results(fit_of(BINARY))
    ordinal = results(fit_of(outcome_of("ordinal", column="died", levels=[0, 1])))
    assert_alike(binary, ordinal.loc[binary.index])


@EACH_OUTCOME
def test_the_average_patient_matches_averaging_every_patient(name, monkeypatch):
    fit, trial = adjusted(name), open_study(adjusted(name).study, outcomes_data(1500, seed=1))
    posterior, rows, endpoint = fit.posterior("interaction"), trial.rows.in_arm(1), fit.endpoint()
    patients = 1.0 + np.arange(1500) % 3
    each = endpoint.expected(posterior.predictor(rows))
    for exact_up_to in (0, 10**9):
        monkeypatch.setattr(averaging, "_EXACT_UP_TO", exact_up_to)
        found = endpoint.expected(averaging.average_patient(posterior, rows, patients))
        pairs = [(found.level, each.level)]
        if fit.family.kind == "time":
            pairs.append((found.course.mean_time, each.course.mean_time))
        for ours, theirs in pairs:
            expected = np.average(theirs, axis=0, weights=patients)
            np.testing.assert_allclose(ours[0], expected, atol=0.05 * expected.std())


@EACH_OUTCOME
def test_a_saved_fit_gives_the_same_answers(name, tmp_path):
    fit = adjusted(name)
    assert not fit.problems and not fit.warnings
    fit.save(tmp_path / "fit.nc")
    loaded = effectlens.load(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(loaded.summary(), fit.summary(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.predict(PATIENT), fit.predict(PATIENT), check_exact=True)


@EACH_OUTCOME
def test_arviz_repeats_our_leave_one_out_score(name):
    fit = adjusted(name)
    tree = fit.to_arviz("constant", data=DATA.sample(frac=1, random_state=0))
    found, ours = arviz_stats.loo(tree, var_name="outcome"), fit.compare().iloc[0]
    assert (found.elpd, found.se) == pytest.approx((ours["loo_elpd"], ours["loo_se"]), abs=0.05)
    assert found.n_data_points == len(DATA)
    assert ("competing" in tree["log_likelihood"]) == (name == "competing")
    with pytest.raises(EffectLensError, match="not the data that was fitted"):
        fit.to_arviz(data=DATA[1:])


def test_a_competing_events_likelihood_is_that_of_its_own_fit():
    tree = unadjusted("competing").to_arviz(data=DATA)
    swapped = fit_of(outcome_of("competing", event="transplant", competing=["death"]))
    found = arviz_stats.loo(tree, var_name="competing").elpd
    assert found == pytest.approx(swapped.compare()["loo_elpd"][0], abs=3)


def test_arviz_takes_the_study_where_the_fit_withholds_a_rare_level():
    data = DATA.assign(stage=np.where(DATA.index < 2, "rare", DATA["stage"]))
    study = arms_study(outcome=BINARY, covariates={"stage": {}})
    fit = effectlens.fit(study, data, quick=True)
    found = arviz_stats.loo(fit.to_arviz("constant", data=data, study=study))
    assert found.elpd == pytest.approx(fit.compare()["loo_elpd"][0], abs=0.05)


@pytest.mark.parametrize(
    ("name", "question", "measure", "bound"),
    [
        ("time", "RMST_difference > 5 months", "RMST_difference", 5 * 30.4375),
        ("count", "rate_difference > -30 per 100", "rate_difference", -0.3),
        ("continuous", "MD > -200", "MD", -200),
        ("continuous", "MD > -200 g", "MD", -200),
    ],
)
def test_questions_are_read_in_their_units(name, question, measure, bound):
    fit = adjusted(name)
    chance = fit.predict(PATIENT, prob=question)["mean"].iloc[-1]
    assert 0.01 < chance < 0.99
    ends = fit.predict(PATIENT, interval=abs(1 - 2 * chance)).set_index("measure").loc[measure]
    assert ends["lower" if chance > 0.5 else "upper"] == pytest.approx(bound, abs=ends["sd"] / 20)


@pytest.mark.parametrize(
    ("at", "reason"), [(5000, "Ask for a time up to"), (0, "above 0"), ("x", "above 0")]
)
def test_a_time_outside_the_follow_up_is_refused(at, reason):
    with pytest.raises(EffectLensError, match=reason):
        adjusted("time").summary(at=at)
    with pytest.raises(EffectLensError, match=reason):
        adjusted("time").predict(PATIENT, at=at)


def test_a_binary_further_outcome_stands_beside_a_time():
    further = [{"column": "died", "harmful": True, "label": "Bleed"}]
    fit = fit_of(outcome_of("time"), further_outcomes=further)
    alone = results(fit_of(BINARY)).loc["model", "OR"]
    _, placebo, drug = fit.further[0][0].coefficients
    assert np.exp(np.median(drug - placebo)) == pytest.approx(
        alone["median"], abs=0.1 * alone["sd"]
    )
    found = fit.predict(PATIENT, weights=[0]).set_index("measure")["mean"]
    assert found["net_benefit"] == pytest.approx(found["ARR"])


def as_it_is(name):
    """With no value taken for a code for a missing one."""
    return outcome_of(name) | ({} if OUTCOMES[name]["kind"] == "time" else {"missing": []})


def planted_faults():
    rng = np.random.default_rng(0)
    noise, others = rng.normal(size=400), rng.random(400)
    uneven = np.where(
        others < 1 / (1 + np.exp(-2.5 * DATA["marker"])), 5, rng.choice([1, 2], 400, p=[0.9, 0.1])
    )
    return {
        "skew": ("continuous", np.exp(noise), "Skewness"),
        "a floor": ("continuous", np.maximum(noise, -0.7).round(3), "Share at the lowest"),
        "a ceiling": ("continuous", np.minimum(noise, 0.7).round(3), "Share at the highest"),
        "zeros": ("count", rng.poisson(DATA["days"] / 60) * (others > 0.35), "Share with no event"),
        "evenness": ("count", np.ceil(DATA["days"] / 100), "expected scatter"),
        "uneven odds": ("ordinal", np.where(noise > 0.7, 1, np.maximum(uneven, 2)), "first level"),
    }


@pytest.mark.parametrize(
    ("name", "values", "said"), planted_faults().values(), ids=planted_faults()
)
def test_a_wrong_family_is_named_with_a_better_one(name, values, said):
    data = DATA.assign(**{OUTCOMES[name]["column"]: values})
    fit = fit_of(as_it_is(name), data, ["marker"] * (name == "ordinal"))
    assert any(said in each and "`kind = " in each for each in fit.warnings)


def with_planted(name, size, seed, extreme):
    data = outcomes_data(size, seed)
    column = {"continuous": "grams", "count": "attacks"}.get(name, "days")
    data.loc[0, [column, "ended", "first"]] = extreme, "death", "death"
    return data


@pytest.mark.parametrize("name", ["time", "competing", "continuous", "count"])
@pytest.mark.parametrize("size", [40, 400])
def test_what_is_stored_does_not_depend_on_one_patients_own_outcome(name, size):
    def stored(extreme):
        trial = open_study(
            study_of(as_it_is(name), ["marker"]), with_planted(name, size, 1, extreme)
        )
        endpoint = Endpoint.of(family_of(trial), trial.study.outcome)
        return describe_sample(trial, endpoint).model_dump(), arms_model(trial).family

    assert stored(87_310) == stored(173_890)


@pytest.mark.parametrize("name", ["time", "competing", "continuous", "count"])
@pytest.mark.filterwarnings("ignore::effectlens.api.UntrustedFit")
def test_a_planted_outcome_is_nowhere_in_a_fit_report_or_bundle(name, tmp_path):
    fit = fit_of(as_it_is(name), with_planted(name, 60, 1, 8731), ["marker"])
    assert not len(near(everything_written(fit, tmp_path), 8731, 1e-4))


def test_the_one_patient_at_a_level_is_in_no_observed_curve():
    data = DATA.assign(grade=np.where(DATA.index == 0, 5, np.minimum(DATA["grade"], 4)))
    trial = open_study(study_of(outcome_of("ordinal")), data)
    assert family_of(trial).observed_curve(trial.response).ats == (1, 2, 3)
