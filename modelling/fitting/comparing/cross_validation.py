"""Scoring models out of sample, and comparing them on paired differences."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import pi, sqrt

import numpy as np
from scipy.special import gammaln, logsumexp

from ...arrays import Codes, Floats
from ...effects.contrasts import odds_of
from ...model.posterior import Posterior
from ...model.summaries import ComparedModel, PredictiveFit
from ...study.trial import Trial
from ..kernels.lookup import distinct
from ..sampling.runner import Run, Runner
from ..sampling.sampler import Effort
from .psis import RELIABLE_K, Pointwise, pointwise

_MOST_EXACT = 8
_FOLDS = 5
# A fold only estimates a few predictive densities, for which a short run is enough.
_FOLD_EFFORT = Effort(chains=2, draws=300, tune=100)
_FOLD_RHAT = 1.1
_KERNEL = 0.7


@dataclass(frozen=True)
class Points:
    """What is left out in turn: patients, or whole arms of a meta-analysis of counts."""

    trial: Trial
    copies: Floats
    """How many identical points each row stands for."""


@dataclass(frozen=True)
class Validated:
    posterior: Posterior
    values: Pointwise
    refitted: int = 0


def points_of(trial: Trial) -> Points:
    if trial.study.dose and np.any(trial.patients > 1):
        return Points(trial, np.ones(len(trial.rows)))
    rows = trial.rows
    codes, examples = distinct(
        len(rows), [rows.group, rows.arm, *rows.doses.T, *rows.covariates.values()]
    )
    events, totals = np.bincount(codes, trial.events), np.bincount(codes, trial.patients)
    copies = np.column_stack([totals - events, events])
    which, outcome = np.nonzero(copies)
    patients = replace(
        trial.take(examples[which]), events=outcome.astype(float), totals=np.ones(len(which))
    )
    return Points(patients, copies[which, outcome])


def _binomial(log_odds: Floats, events: Floats, totals: Floats) -> Floats:
    ways = gammaln(totals + 1) - gammaln(events + 1) - gammaln(totals - events + 1)
    normaliser = np.log1p(odds_of(log_odds))
    return np.asarray(ways[:, None] + events[:, None] * log_odds - totals[:, None] * normaliser)


def _score(posterior: Posterior, trial: Trial) -> Validated:
    parts = [
        pointwise(_binomial(log_odds, trial.events[chunk], trial.patients[chunk]))
        for chunk, log_odds in posterior.log_odds_in_chunks(trial.rows)
    ]
    return Validated(posterior, Pointwise(*np.concatenate(parts, axis=1)))


def score_models(
    runner: Runner, posteriors: Mapping[str, Posterior], points: Points
) -> dict[str, Validated]:
    calls = {name: partial(_score, each, points.trial) for name, each in posteriors.items()}
    return runner.compute("Cross-validating", calls)


def refit_unreliable(runner: Runner, step: str, scored: Validated, points: Points) -> Validated:
    """Replace PSIS where Pareto k is high: by exact refits, or by folds if the points are many.

    One trial's points go to different folds, so that a left-out arm keeps its comparators.
    """
    trial, unreliable = points.trial, np.flatnonzero(scored.values.pareto_k > RELIABLE_K)
    count = len(unreliable) if len(unreliable) <= _MOST_EXACT else _FOLDS
    folds = [unreliable[fold::count] for fold in range(count)]
    model = scored.posterior.model
    jobs = {n: Run(model, _without(points, fold), (_FOLD_EFFORT,)) for n, fold in enumerate(folds)}
    fits = runner.fit(step, jobs)
    unsettled = [n for n, fit in fits.items() if (fit.diagnostics.rhat or np.inf) > _FOLD_RHAT]
    fits |= runner.fit(step, {n: Run(model, jobs[n].trial) for n in unsettled})
    loo = scored.values.loo.copy()
    for fold, fit in zip(folds, fits.values(), strict=True):
        held = trial.take(fold)
        loo[fold] = list(map(held_out_density, fit.log_odds(held.rows), held.events, held.patients))
    return Validated(scored.posterior, scored.values._replace(loo=loo), len(unreliable))


def held_out_density(log_odds: Floats, events: float, total: float) -> float:
    """The log probability of a count, over a kernel density of the draws of its log-odds.

    A surprising arm lies beyond nearly all the draws, where their plain average is mostly noise.
    The kernels are drawn in toward the mean, so that the variance stays that of the draws.
    """
    mean, sd, counts = log_odds.mean(), log_odds.std(), (events + 0.5, total - events + 0.5)
    centres, width = mean + sqrt(1 - _KERNEL**2) * (log_odds - mean), _KERNEL * sd
    steps = np.linspace(-10, 10, 201)
    observed = np.log(counts[0] / counts[1]) + steps * sqrt(1 / counts[0] + 1 / counts[1])
    grid = np.union1d(mean + sd * steps, observed)
    kernels = -0.5 * ((grid[:, None] - centres) / width) ** 2
    predicted = logsumexp(kernels, axis=1) - np.log(len(centres) * width * sqrt(2 * pi))
    likelihood = _binomial(grid[None], np.array([events]), np.array([total]))[0]
    return float(logsumexp(predicted + likelihood, b=np.gradient(grid)))


def _without(points: Points, fold: Codes) -> Trial:
    copies = points.copies.copy()
    copies[fold] -= 1
    trial = points.trial
    return replace(trial, events=trial.events * copies, totals=trial.patients * copies).take(
        copies > 0
    )


def _total(values: Floats, copies: Floats) -> tuple[float, float]:
    """The sum over points, and its standard error."""
    count, total = copies.sum(), float(values @ copies)
    return total, float(np.sqrt(copies @ (values - total / count) ** 2 * count / max(count - 1, 1)))


def rung(
    name: str, extends: str | None, scored: Mapping[str, Validated], points: Points
) -> ComparedModel:
    own, base = scored[name].values, scored[extends or name].values

    def score(values: Floats, base_values: Floats) -> PredictiveFit:
        elpd, se = _total(values, points.copies)
        gain, gain_se = _total(values - base_values, points.copies)
        parameters = float(own.fitted @ points.copies) - elpd
        return PredictiveFit(elpd=elpd, se=se, parameters=parameters, gain=gain, gain_se=gain_se)

    return ComparedModel(
        name=name,
        extends=extends,
        loo=score(own.loo, base.loo),
        waic=score(own.waic, base.waic),
        max_pareto_k=float(own.pareto_k.max()),
        high_pareto_k=int(points.copies[own.pareto_k > RELIABLE_K].sum()),
        refitted=scored[name].refitted,
        diagnostics=scored[name].posterior.diagnostics,
    )
