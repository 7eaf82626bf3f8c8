import numpy as np
import pykamila
import pytest
from arviz_stats.base import array_stats
from scipy import integrate, stats
from scipy.special import expit, logsumexp

import effectlens
from effectlens.examples.catalogue import open_study
from effectlens.families.base import Predictor
from effectlens.families.binary import Binary
from effectlens.fitting.clusters import find_clusters
from effectlens.fitting.comparing.cross_validation import held_out_density
from effectlens.fitting.comparing.psis import pointwise
from effectlens.study.response import Response
from tests.support.simulated import arms_data, arms_study


def independent_scores(log_likelihood):
    weights, shapes = array_stats.psislw(log_likelihood.copy(), r_eff=1)
    fitted = logsumexp(log_likelihood, axis=1, b=1 / log_likelihood.shape[1])
    waic = fitted - log_likelihood.var(axis=1, ddof=1)
    return logsumexp(weights + log_likelihood, axis=1), waic, shapes


def test_psis_matches_arviz_for_light_and_heavy_tails():
    noise = np.random.default_rng(0).normal(size=(30, 4000))
    log_likelihood = -0.5 * (np.linspace(0, 4, 30)[:, None] + 0.7 * noise) ** 2
    found, (loo, _, shapes) = pointwise(log_likelihood), independent_scores(log_likelihood)
    assert shapes.min() < 0.5 and shapes.max() > 0.7
    np.testing.assert_allclose(found.loo, loo, atol=1e-9)
    np.testing.assert_allclose(found.pareto_k, shapes, atol=1e-9)


@pytest.mark.parametrize("spread", [1, 500])
def test_the_fitted_density_is_right_however_widely_the_draws_range(spread):
    log_likelihood = -spread * np.random.default_rng(0).exponential(size=(3, 4000))
    expected = logsumexp(log_likelihood, axis=1, b=1 / 4000)
    np.testing.assert_allclose(pointwise(log_likelihood).fitted, expected, atol=1e-12)


def test_a_constant_likelihood_is_its_own_score():
    np.testing.assert_allclose(pointwise(np.full((1, 400), -0.3))[:3], -0.3)


def test_the_ladders_totals_match_a_calculation_patient_by_patient(small_fit):
    trial, scores = open_study(arms_study(), arms_data(500)), {}
    for name, posterior in small_fit.models.items():
        risks = expit(posterior.eta(trial.rows))
        scores[name] = independent_scores(
            stats.bernoulli.logpmf(trial.response.value[:, None], risks)
        )
    row = small_fit.compare().set_index("model").loc["interaction"]
    for position, method in enumerate(("loo", "waic")):
        own = scores["interaction"][position]
        gain = own - scores["constant"][position]
        expected = own.sum(), own.std(ddof=1) * 500**0.5, gain.sum(), gain.std(ddof=1) * 500**0.5
        found = [row[f"{method}_{part}"] for part in ("elpd", "se", "gain", "gain_se")]
        assert found == pytest.approx(expected)
    risks = np.abs(1 - trial.response.value - np.exp(scores[small_fit.record.default_model][0]))
    died = trial.response.value == 1
    found = small_fit.summaries.performance
    assert found.brier == pytest.approx(np.mean((risks - died) ** 2))
    assert found.c_index == pytest.approx(np.mean(risks[died, None] > risks[~died]), abs=1e-4)


@pytest.mark.parametrize(
    ("events", "total", "slack"), [(25, 100, 0.02), (0, 12, 0.02), (300, 500, 1)]
)
def test_a_held_out_arms_density_matches_quadrature(events, total, slack):
    draws = stats.norm.ppf((np.arange(600) + 0.5) / 600, -1, 0.35)
    exact, _ = integrate.quad(
        lambda x: stats.binom.pmf(events, total, expit(x)) * stats.norm.pdf(x, -1, 0.35),
        -4,
        2,
        points=[-1, 0.4],
    )
    arm = Response.of(np.array([float(events)]), np.array([float(total)]))
    found = held_out_density(Binary(), Predictor(draws[None], np.empty((0, 1, 600))), arm)
    assert found == pytest.approx(np.log(exact), abs=slack)


@pytest.mark.parametrize(("planted", "seed"), [(0.0, 0), (0.7, 1)])
def test_the_ladder_finds_an_interaction_only_where_there_is_one(planted, seed):
    """By maximum likelihood, the planted trial's two subgroups gain three standard errors."""
    study = arms_study(models={"subgroups": {"marker": [0]}, "ordinal": ["stage"]})
    fit = effectlens.fit(study, arms_data(4000, seed, planted))
    improves = {rung.name for rung in fit.summaries.ladder if rung.improves} - {"ordinal"}
    varying = {"interaction", "subgroups"} if planted else set()
    assert improves == {"categories", "linear", "constant"} | varying
    assert fit.record.default_model == ("interaction" if planted else "constant")
    scores = fit.predict({"age": 60, "marker": 1, "stage": "early"}, interval=0.99)
    odds_ratio = scores.set_index("measure").loc["OR"]
    assert odds_ratio["lower"] < np.exp(-0.5 + planted) < odds_ratio["upper"]
    steps = fit.posterior("ordinal").coefficients[-2:]
    assert np.all(steps[0] * steps[1] >= 0)
    sceptical, diffuse = (each.average.measures["ARR"].mean for each in fit.summaries.sensitivity)
    assert 0 < sceptical < diffuse


def test_the_stored_rule_assigns_patients_as_pykamila_does(monkeypatch):
    fitted, fit = [], pykamila.KAMILA.fit
    monkeypatch.setattr(pykamila.KAMILA, "fit", lambda *given: fitted.append(fit(*given)))
    trial = open_study(arms_study(models={"clusters": 3}), arms_data(400))
    rule, new = find_clusters(trial, 1), open_study(arms_study(), arms_data(500, seed=9)).rows
    numbers = [(new.covariates[x] - centre) / scale for x, (centre, scale) in rule.numeric.items()]
    expected = fitted[0].predict(np.column_stack([*numbers, new.covariates["stage"]]))
    assert np.mean(rule.codes(new) == expected) > 0.99 and len(set(expected)) == 3
