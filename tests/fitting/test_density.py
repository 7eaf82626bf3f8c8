"""The compiled density against plain PyMC, and the sampler against independent answers."""

from dataclasses import replace

import numpy as np
import pymc as pm
import pytest
from scipy import stats
from scipy.special import expit

from effectlens.effects.dose.curves import CurveDraws
from effectlens.examples.catalogue import open_study
from effectlens.fitting.kernels.native import NativeTarget
from effectlens.fitting.sampling.pymc_model import plain_model
from effectlens.fitting.sampling.sampler import Watcher, sample
from effectlens.fitting.sampling.target import build_target, dimensions, parameter_counts
from effectlens.model.dose_model import dose_model
from effectlens.model.ladder import arms_model, ladder
from effectlens.model.terms import Independent, Monotone
from tests.support.simulated import (
    OUTCOMES,
    arms_data,
    arms_study,
    arms_trial,
    dose_data,
    dose_study,
    outcome_of,
    outcomes_data,
)


def example(kind):
    if kind.endswith("outcome"):
        trial = open_study(arms_study(outcome=outcome_of(kind.split()[0])), outcomes_data(120))
        trial = replace(trial, response=trial.response.weighted(1.0 + np.arange(120) % 2))
        return arms_model(trial, ["marker"], interact=True), trial
    kind, _, smooth = kind.partition(" ")
    if kind in ("shared", "correlated"):
        data = dose_data(4, drugs=("alpha", "beta")).assign(site=["a", "b"] * 6, weeks=range(12))
        pooled = {
            "groups": {"column": "trial", "intercepts": "pooled"},
            "priors": {"intercept": {"family": "flat"}},
        }
        dose = {"between_trials": kind, "moderators": ["site"]}
        study = dose_study(
            dose, covariates={"weeks": {"kind": "smooth"}}, **pooled if kind == "correlated" else {}
        )
        trial = open_study(study, data)
        return dose_model(trial, None if smooth else 1), trial
    trial = arms_trial(150, models={"subgroups": {"stage": []}, "ordinal": ["stage"]})
    return ladder(trial, None)[kind], trial


def plain_point(model, target, point):
    """The plain model's unconstrained values, worked out from the coefficients that `point` gives."""
    counts, order = parameter_counts(target), target.geometry.hyperpriors.correlated
    parameters = NativeTarget(target).parameters(point, sum(counts))
    beta, scales, below = np.split(parameters, np.cumsum(counts)[:-1])
    correlation = np.eye(order)
    correlation[np.tril_indices(order, -1)] = below
    root = np.linalg.cholesky(correlation)
    values = {}
    for number, (term, span) in enumerate(zip(model.terms, model.spans, strict=True)):
        name, own = f"term{number}", beta[span]
        if isinstance(term.prior, Independent):
            values[name] = own
            continue
        positions = [model.scales[number, scale] for scale in term.scale_names]
        if isinstance(term.prior, Monotone):
            logs = np.log(scales[positions])
            values[f"{name}_shares_simplex__"] = (logs - logs.mean())[:-1]
            values[name] = own.mean(keepdims=True)
            # The fast path has one more value, the sum of the exponentials that make the simplex.
            values["sum"] = -stats.norm.logsf(point[positions]).sum(keepdims=True)
            continue
        values[f"{name}_scale_log__"] = np.log(scales[np.unique(positions)])
        values[name] = own / scales[positions]
        if term.prior.lkj:
            order, rows = len(root), np.tril_indices(len(root))[0][1:]
            free = point[len(scales) :][: len(rows)]
            on_diagonal = rows == np.tril_indices(order)[1][1:]
            degrees = order + 2 * term.prior.lkj - 1 - np.arange(1, order)
            logs = np.log(degrees) + 2 * free[on_diagonal] / np.sqrt(2 * degrees)
            values[f"{name}_diagonal_log__"] = np.append(0, logs)
            values[f"{name}_below"] = free[~on_diagonal]
            values[name] = np.linalg.solve(root, values[name].reshape(-1, order).T).T.ravel()
    return values


def slope(function, point, direction, step):
    return (function(point + step * direction) - function(point - step * direction)) / (2 * step)


@pytest.mark.parametrize(
    "kind",
    [
        "interaction",
        "subgroups",
        "ordinal",
        "shared",
        "correlated",
        "shared smooth",
        "correlated smooth",
        *(f"{name} outcome" for name in OUTCOMES),
    ],
)
def test_the_density_and_its_gradient_match_plain_pymc(kind):
    model, trial = example(kind)
    target, plain = build_target(model, trial), plain_model(model, trial)
    plain_density, size = plain.compile_logp(mode="FAST_COMPILE"), dimensions(target)

    def flat(point):
        return np.concatenate(list(plain_point(model, target, point).values()))

    def expected(point):
        values = plain_point(model, target, point)
        steps = model.terms[-1].size
        extra = stats.gamma.logpdf(values.pop("sum")[0], steps) if "sum" in values else 0
        jacobian = np.array([slope(flat, point, direction, 1e-4) for direction in np.eye(size)])
        return plain_density(values) + extra + np.log(np.linalg.svdvals(jacobian)).sum()

    first, second, direction = np.random.default_rng(0).normal(0, 0.6, (3, size))
    log_density = NativeTarget(target).log_density
    density, gradient = log_density(first)
    change = log_density(second)[0] - density
    assert change == pytest.approx(expected(second) - expected(first), abs=1e-5)
    assert gradient @ direction == pytest.approx(slope(expected, first, direction, 1e-3), abs=1e-3)
    own = [slope(lambda x: log_density(x)[0], first, each, 1e-5) for each in np.eye(size)]
    np.testing.assert_allclose(gradient, own, atol=1e-5)


@pytest.mark.parametrize("spread", [0.1, 3, 400])
def test_the_lookup_likelihood_matches_the_dense_one_even_at_extremes(spread):
    trial = arms_trial(3000)
    model = arms_model(trial, interact=True)
    beta, gradient = np.random.default_rng(0).normal(0, spread, model.size), np.zeros(model.size)
    design, used = model.design(trial.rows)
    log_odds = design @ beta[used]
    expected = trial.response.value @ log_odds - np.logaddexp(0, log_odds).sum()
    target = build_target(model, trial)
    found = target.likelihood(beta, gradient)
    assert found == pytest.approx(expected, rel=1e-11)
    np.testing.assert_allclose(
        gradient[used], (trial.response.value - expit(log_odds)) @ design, atol=1e-8
    )


def test_two_arms_match_numerical_integration():
    data = arms_data(40, seed=3)
    priors = {
        "coding": "reference",
        "intercept": {"scale": 2},
        "treatment": {"family": "student_t", "scale": 10},
    }
    trial = open_study(arms_study(covariates={}, priors=priors), data)
    a, b = np.meshgrid(*[np.linspace(-12, 12, 801)] * 2)
    weight = stats.norm.pdf(a, 0, 2) * stats.t.pdf(b, 5, 0, 10)
    for arm, log_odds in (("placebo", a), ("drug", a + b)):
        died = data["died"][data["arm"] == arm]
        weight = weight * stats.binom.pmf(died.sum(), len(died), expit(log_odds))
    mean = np.average(b, weights=weight)
    sd = np.sqrt(np.average((b - mean) ** 2, weights=weight))
    draws = sample(arms_model(trial), trial, 1, Watcher()).coefficients[1]
    assert draws.mean() == pytest.approx(mean, abs=0.06 * sd)
    assert draws.std() == pytest.approx(sd, rel=0.06)


@pytest.mark.filterwarnings("ignore")
def test_the_posterior_matches_a_hand_written_pymc_model():
    data = dose_data(6)
    study = dose_study(
        {"knots": 0, "scale": 20, "between_trials": "correlated"},
        groups={"column": "trial", "intercepts": "pooled"},
        priors={"group_scale": {"scale": 0.5}, "lkj": 2},
    )
    trial, group = open_study(study, data), data["trial"].factorize()[0]
    with pm.Model():
        mean = pm.Normal("intercept", 0, 5), pm.StudentT("slope", nu=5, sigma=2.5)
        scale, noise = pm.Exponential("scale", 2, shape=2), pm.Normal("noise", shape=(2, 6))
        rho = pm.Deterministic("rho", 2 * pm.Beta("half", 2, 2) - 1)
        own_slope = scale[1] * (rho * noise[0] + (1 - rho**2) ** 0.5 * noise[1])
        log_odds = mean[0] + scale[0] * noise[0][group]
        log_odds += (mean[1] + own_slope[group]) * data["dose"].to_numpy() / 20
        pm.Binomial("y", n=data["n"], logit_p=log_odds, observed=data["events"])
        plain = pm.sample(10_000, chains=2, random_seed=1, target_accept=0.95, progressbar=False)
    ours, theirs = sample(dose_model(trial, 0), trial, 1, Watcher()), plain["posterior"]
    pairs = [
        (ours.coefficients[0], theirs["slope"]),
        (ours.coefficients[1], theirs["intercept"]),
        (ours.pooled("sigma")[0], theirs["scale"][..., 0]),
        (ours.pooled("sigma")[1], theirs["scale"][..., 1]),
        (ours.pooled("rho")[0], theirs["rho"]),
    ]
    for fast, slow in pairs:
        levels = [0.25, 0.5, 0.75]
        np.testing.assert_allclose(
            np.quantile(fast, levels), np.quantile(slow, levels), atol=0.15 * fast.std()
        )


@pytest.mark.filterwarnings("ignore")
def test_the_smooth_matches_a_hand_written_gaussian_process():
    """The smoothing spline's covariance is written in closed form here, with no basis."""
    data, asked = dose_data(6), np.array([2.0, 25.0])
    doses = np.union1d(data["dose"], asked)
    u = np.sqrt(doses / doses.max())
    low, high = np.minimum.outer(u, u), np.maximum.outer(u, u)
    covariance = 8 * low * (1 - high) * (2 * high - low**2 - high**2)
    root = np.linalg.cholesky(covariance + 1e-10 * np.eye(len(u)))
    with pm.Model():
        bends = pm.HalfStudentT("scale", nu=3, sigma=0.4) * (root @ pm.Normal("z", shape=len(u)))
        curve = pm.Deterministic("curve", pm.StudentT("slope", nu=5, sigma=2.5) * u + bends)
        arms = pm.HalfStudentT("tau", nu=4, sigma=0.3) / 2**0.5 * pm.Normal("arm", shape=len(data))
        log_odds = pm.Normal("trial", 0, 5, shape=6)[data["trial"].factorize()[0]] + arms
        log_odds += curve[np.searchsorted(doses, data["dose"])]
        pm.Binomial("y", n=data["n"], logit_p=log_odds, observed=data["events"])
        plain = pm.sample(2000, chains=2, random_seed=1, target_accept=0.95, progressbar=False)
    trial = open_study(dose_study(), data)
    draws = CurveDraws(sample(dose_model(trial), trial, 1, Watcher()), {}, ())
    ours = [*draws.contrast("alpha", asked, {}), draws.tau]
    theirs = [plain["posterior"]["curve"][..., n] for n in np.searchsorted(doses, asked)]
    for fast, slow in zip(ours, [*theirs, plain["posterior"]["tau"]], strict=True):
        levels = [0.25, 0.5, 0.75]
        np.testing.assert_allclose(
            np.quantile(fast, levels), np.quantile(slow, levels), atol=0.15 * fast.std()
        )
