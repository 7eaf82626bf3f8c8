"""Scoring models out of sample, and comparing them on paired differences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import pi, sqrt

import numpy as np
from scipy.special import logsumexp

from ...arrays import Codes, Floats
from ...families.base import Family, Predictor
from ...families.registry import family_of
from ...model.posterior import Posterior
from ...model.summaries import ComparedModel, PredictiveFit
from ...study.response import Response
from ...study.trial import Trial
from ..kernels.lookup import distinct
from ..sampling.runner import Run, Runner
from ..sampling.sampler import Effort
from .psis import RELIABLE_K, Pointwise, pointwise, unsmoothed

_MOST_EXACT = 8
_FOLDS = 5
# A fold only estimates a few predictive densities, for which a short run is enough.
_FOLD_EFFORT = Effort(chains=2, draws=300, tune=100)
_FOLD_RHAT = 1.1
_KERNEL = 0.7
_MANY_POINTS, _ALWAYS_SMOOTHED = 4000, 200
_LITTLE_SWAY = 0.05
"""A variance of a point's log density below which its importance weights are all about equal."""
_CONDENSED_DRAWS = 250, 1000
_ANY_ETA = np.linspace(-25, 25, 5001)


@dataclass(frozen=True)
class Validated:
    posterior: Posterior
    values: Pointwise
    refitted: int = 0


def points_of(trial: Trial) -> Trial:
    """What is left out in turn: patients, or whole arms of a table. A row's weight is its copies."""
    rows, response = trial.rows, trial.response
    if np.any(response.total > 1):
        if trial.groups or not family_of(trial).adds_up:
            return trial
        copies = np.column_stack([response.total - response.value, response.value])
        which, outcome = np.nonzero(copies)
        patients = Response.of(outcome.astype(float)).weighted(copies[which, outcome])
        trial = replace(trial.take(which), response=patients)
        rows, response = trial.rows, trial.response
    keys = [rows.group, rows.arm, *rows.doses.T, *rows.covariates.values(), *response.columns]
    codes, examples = distinct(len(rows), keys)
    merged = response.take(examples).weighted(np.bincount(codes, response.weight))
    return replace(trial.take(examples), response=merged)


def log_densities(posterior: Posterior, trial: Trial) -> Iterator[Floats]:
    """Of one copy of each row, as a few rows at a time by draws. A competing event's part is left out."""
    for chunk, predictor in replace(posterior, rival=None).predictors(trial.rows):
        yield posterior.model.family.log_density(predictor, trial.response.take(chunk))


def _score(posterior: Posterior, points: Trial) -> Validated:
    """In a large trial most patients have almost no sway, and need neither smoothing nor every draw."""
    values, swaying = (
        np.empty((len(Pointwise._fields), len(points.rows))),
        np.arange(len(points.rows)),
    )
    if len(swaying) > _MANY_POINTS:
        values = np.concatenate(
            list(map(unsmoothed, log_densities(_condensed(posterior), points))), axis=1
        )
        variances = values[0] - values[1]
        swaying = np.flatnonzero(
            variances >= min(_LITTLE_SWAY, np.sort(variances)[-_ALWAYS_SMOOTHED])
        )
    parts = list(map(pointwise, log_densities(posterior, points.take(swaying))))
    values[:, swaying] = np.concatenate(parts, axis=1)
    return Validated(posterior, Pointwise(*values))


def _condensed(posterior: Posterior) -> Posterior:
    """Fewer draws, moved to have the same mean and covariance as all of them where there are enough."""
    draws = posterior.coefficients
    count = int(np.clip(2 * len(draws), *_CONDENSED_DRAWS))
    some = draws[:, :: max(draws.shape[1] // count, 1)]
    if 2 * len(draws) <= some.shape[1]:
        ridge = np.diag(1e-10 * draws.var(axis=1))
        full, own = (np.linalg.cholesky(np.cov(x, bias=True) + ridge) for x in (draws, some))
        centred = some - some.mean(axis=1, keepdims=True)
        some = draws.mean(axis=1, keepdims=True) + full @ np.linalg.solve(own, centred)
    return replace(posterior, draws={"beta": some.T[None].astype(np.float32)})


def score_models(
    runner: Runner, posteriors: Mapping[str, Posterior], points: Trial
) -> dict[str, Validated]:
    calls = {name: partial(_score, each, points) for name, each in posteriors.items()}
    return runner.compute("Cross-validating", calls)


def refit_unreliable(runner: Runner, step: str, scored: Validated, points: Trial) -> Validated:
    """Replace PSIS where Pareto k is high: by exact refits, or by folds if the points are many.

    One trial's points go to different folds, so that a left-out arm keeps its comparators.
    """
    unreliable = np.flatnonzero(scored.values.pareto_k > RELIABLE_K)
    count = len(unreliable) if len(unreliable) <= _MOST_EXACT else _FOLDS
    folds = [unreliable[fold::count] for fold in range(count)]
    model = scored.posterior.model
    jobs = {n: Run(model, _without(points, fold), (_FOLD_EFFORT,)) for n, fold in enumerate(folds)}
    fits = runner.fit(step, jobs)
    unsettled = [n for n, fit in fits.items() if (fit.diagnostics.rhat or np.inf) > _FOLD_RHAT]
    fits |= runner.fit(step, {n: Run(model, jobs[n].trial) for n in unsettled})
    loo = scored.values.loo.copy()
    for fold, fit in zip(folds, fits.values(), strict=True):
        for row in fold:
            held = points.take(slice(row, row + 1))
            loo[row] = held_out_density(model.family, fit.predictor(held.rows), held.response)
    return Validated(scored.posterior, scored.values._replace(loo=loo), len(unreliable))


def held_out_density(family: Family, predictor: Predictor, response: Response) -> float:
    """The log density of one row's outcome, over a kernel density of the draws of its predictor.

    A surprising arm lies beyond nearly all the draws, where their plain average is mostly noise.
    The kernels are drawn in toward the mean, so that the variance stays that of the draws.
    """
    (eta,), auxiliary = predictor.eta, predictor.auxiliary.mean(axis=2, keepdims=True)
    mean, sd = eta.mean(), eta.std()
    centres, width = mean + sqrt(1 - _KERNEL**2) * (eta - mean), _KERNEL * sd

    def likelihood(grid: Floats) -> Floats:
        return np.asarray(family.log_density(Predictor(grid[None], auxiliary), response)[0])

    heights = likelihood(_ANY_ETA)
    likely = _ANY_ETA[heights > heights.max() - 50][[0, -1]] + [-0.01, 0.01]
    grid = np.union1d(mean + sd * np.linspace(-10, 10, 201), np.linspace(likely[0], likely[1], 201))
    kernels = -0.5 * ((grid[:, None] - centres) / width) ** 2
    predicted = logsumexp(kernels, axis=1) - np.log(len(centres) * width * sqrt(2 * pi))
    return float(logsumexp(predicted + likelihood(grid), b=np.gradient(grid)))


def _without(points: Trial, fold: Codes) -> Trial:
    copies = points.response.weight.copy()
    copies[fold] -= 1
    return replace(points, response=points.response.weighted(copies)).take(copies > 0)


def _total(values: Floats, copies: Floats) -> tuple[float, float]:
    """The sum over points, and its standard error."""
    count, total = copies.sum(), float(values @ copies)
    return total, float(np.sqrt(copies @ (values - total / count) ** 2 * count / max(count - 1, 1)))


def compared(
    name: str, extends: str | None, scored: Mapping[str, Validated], points: Trial
) -> ComparedModel:
    own, base = scored[name].values, scored[extends or name].values

    def score(values: Floats, base_values: Floats) -> PredictiveFit:
        elpd, se = _total(values, points.response.weight)
        gain, gain_se = _total(values - base_values, points.response.weight)
        parameters = float(own.fitted @ points.response.weight) - elpd
        return PredictiveFit(elpd=elpd, se=se, parameters=parameters, gain=gain, gain_se=gain_se)

    return ComparedModel(
        name=name,
        extends=extends,
        loo=score(own.loo, base.loo),
        waic=score(own.waic, base.waic),
        max_pareto_k=float(own.pareto_k.max()),
        high_pareto_k=int(points.response.weight[own.pareto_k > RELIABLE_K].sum()),
        refitted=scored[name].refitted,
        diagnostics=scored[name].posterior.diagnostics,
    )
