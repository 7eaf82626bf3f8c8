"""Finding priors that hold an answer away from the data, without sampling again.

Power-scaling would reweight the draws, but under a very tight prior none lies near the data. So
the likelihood is extended beyond them, as a quadratic about their mean. Each prior is then widened
in turn, in closed form. It is named if the data clearly prefer the wider prior and, under it, some
reported answer moves by more than its posterior standard deviation.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import logsumexp, softmax

from ...arrays import Codes, Floats
from ...model.posterior import Posterior
from ...model.summaries import PriorConflict, Summaries
from ...model.terms import Independent, Monotone, Scaled, Term
from ...study.spec import Prior, ScalePrior
from ...study.trial import Trial
from ..kernels.lookup import collapse
from ..sampling.stand_in import local_quadratic
from ..sampling.target import coefficient_priors
from .reported_answers import Answer, reported_answers

# In log marginal likelihood. For one coefficient, the data lie 2.2 standard deviations out.
_CLEAR_GAIN = 1.2
_LEAST_SHIFT = 0.05
_FLAT_SCALE = 1000.0
_WIDENINGS = 2.0 ** np.arange(0, 20, 0.5)
# A prior just as wide as the data prefer still shrinks, so answers are read at twice that.
_FURTHER_STEPS = 2
_SCALES = np.geomspace(1e-8, 1e3, 250)


class _Part(NamedTuple):
    """Coefficients whose prior has one width."""

    term: Term
    units: Codes
    typical_scale: float | None
    """The posterior median of their learned scale, if they have one."""


class _Widened(NamedTuple):
    gain: float
    unit_shifts: Floats
    """How the posterior means of the part's own units move."""
    scale_shift: float
    """How its learned scale moves, in posterior standard deviations; 0 if it hardly does."""


def prior_conflicts(
    name: str, posterior: Posterior, trial: Trial, summaries: Summaries
) -> list[PriorConflict]:
    """For the model `name`: each prior in conflict, with the answer that it holds furthest."""
    model, mean = posterior.model, posterior.coefficients.mean(axis=1)
    priors, unit_of = coefficient_priors(model)
    loading = sparse.csr_array((_spreads(posterior), (np.arange(model.size), unit_of)))
    curvature, gradient = local_quadratic(model, collapse(model, trial)[0], mean)
    covariance = linalg.inv(
        np.eye(loading.shape[1]) + loading.T @ curvature @ loading, assume_a="pos"
    )
    centre = covariance @ (loading.T @ (gradient + curvature @ (mean - priors.centre[:-1])))

    answers = reported_answers(posterior, trial, summaries)
    rows = np.array([answer.row for answer in answers])
    sds = np.maximum((rows @ posterior.coefficients).std(axis=1), _LEAST_SHIFT)
    found = []
    for part in _parts(posterior, unit_of):
        own = covariance[np.ix_(part.units, part.units)]
        widened = _widen(part, own, centre[part.units])
        if widened.gain < _CLEAR_GAIN:
            continue
        key = part.term.prior_key(trial.study)
        moved = loading @ (covariance[:, part.units] @ linalg.solve(own, widened.unit_shifts))
        if conflict := _furthest(name, key, answers, rows @ moved, sds):
            found.append(conflict)
        elif part.term.role == "group" and widened.scale_shift > 1:
            spread = f"the spread between {trial.study.group_word if trial.groups else 'group'}s"
            found.append(PriorConflict(model=name, prior=key, answer=spread, data_is_higher=True))
    if conflict := _furthest(name, "lkj", answers, _lkj_shifts(posterior, rows), sds):
        found.append(conflict)
    return found


def _furthest(
    model: str, key: str, answers: list[Answer], shifts: Floats, sds: Floats
) -> PriorConflict | None:
    """Of the answers that move by over a standard deviation. Effects come first."""
    held = np.flatnonzero(np.abs(shifts) > sds)
    if not len(held):
        return None
    worst = max(held, key=lambda n: (answers[n].is_effect, abs(shifts[n]).round(2)))
    levels = [level for n in held if (level := answers[n].level)]
    return PriorConflict(
        model=model,
        prior=key,
        answer=answers[worst].name,
        data_is_higher=bool(shifts[worst] > 0),
        levels=tuple(dict.fromkeys(levels)) if len(levels) == len(held) else (),
    )


def _spreads(posterior: Posterior) -> Floats:
    """For each coefficient, the sd of a normal prior that acts on it as its own prior does."""
    model, scales = posterior.model, np.median(posterior.pooled("sigma"), axis=1)
    spreads = []
    for number, (term, span) in enumerate(zip(model.terms, model.spans, strict=True)):
        draws = posterior.coefficients[span]
        learned = scales[[model.scales[number, name] for name in term.scale_names]]
        match term.prior:
            case Independent(each=prior):
                spreads.append(_like_a_normal(prior, draws))
            case Monotone(step=prior):
                spreads.append(
                    _like_a_normal(prior, draws.mean(axis=0)[None]) * term.size * learned
                )
            case Scaled():
                spreads.append(learned)
    return np.concatenate(spreads)


def _like_a_normal(prior: Prior, draws: Floats) -> Floats:
    """A Student-t is a normal whose variance grows to suit the coefficient."""
    if prior.family != "student_t":
        return np.full(len(draws), _FLAT_SCALE if prior.family == "flat" else prior.scale)
    squares = ((draws - prior.centre) ** 2).mean(axis=1)
    return np.asarray(np.sqrt((prior.df * prior.scale**2 + squares) / (prior.df + 1)))


def _parts(posterior: Posterior, unit_of: Codes) -> Iterator[_Part]:
    model, scales = posterior.model, np.median(posterior.pooled("sigma"), axis=1)
    for number, (term, span) in enumerate(zip(model.terms, model.spans, strict=True)):
        if not isinstance(term.prior, Scaled):
            yield _Part(term, np.unique(unit_of[span]), None)
            continue
        names = np.array(term.scale_names)
        for name in dict.fromkeys(term.scale_names):
            yield _Part(term, unit_of[span][names == name], scales[model.scales[number, name]])


def _widen(part: _Part, covariance: Floats, centre: Floats) -> _Widened:
    """From the posterior of the part's units, which are standard normal a priori."""
    variances, directions = linalg.eigh(covariance)
    information, pull = np.maximum(1 / variances - 1, 0), directions.T @ centre / variances
    # Under each ratio of the coefficients' prior sd to its present value:
    ratios = _SCALES / part.typical_scale if part.typical_scale else _WIDENINGS
    shrunk = 1 / (information + ratios[:, None] ** -2.0)
    evidence = (pull**2 * shrunk - np.log1p(information * ratios[:, None] ** 2)).sum(axis=1) / 2

    if isinstance(part.term.prior, Scaled):
        log_weights = _log_weights(part.term.prior.scale) + evidence
    else:
        log_weights = np.where(np.eye(len(ratios)), evidence, -np.inf)
    gains = logsumexp(log_weights, axis=1)
    wider = min(int(gains.argmax()) + _FURTHER_STEPS, len(gains) - 1)
    own, wide = softmax(log_weights[[0, wider]], axis=1)
    scale_shift = 0.0
    if part.typical_scale:
        sd = np.sqrt(own @ (_SCALES - own @ _SCALES) ** 2)
        scale_shift = (wide - own) @ _SCALES / max(sd, _LEAST_SHIFT)
    shifts = directions @ (pull * ((wide - own) @ shrunk))
    return _Widened(gains.max() - gains[0], shifts, scale_shift)


def _log_weights(prior: ScalePrior) -> Floats:
    """Widenings by `_SCALES`: each scale's log prior probability."""
    sizes = _SCALES / (prior.scale * _WIDENINGS[:, None])
    is_t = prior.family == "half_t"
    weights = np.log(sizes) - (
        (prior.df + 1) / 2 * np.log1p(sizes**2 / prior.df) if is_t else sizes
    )
    return np.asarray(weights - logsumexp(weights, axis=1, keepdims=True))


def _lkj_shifts(posterior: Posterior, rows: Floats) -> Floats:
    """How the answers move without the prior on correlations, to first order in its power."""
    term = posterior.model.correlated
    if term is None:
        return np.zeros(len(rows))
    assert isinstance(term.prior, Scaled) and term.prior.lkj
    diagonal = np.diagonal(posterior.correlation_root, axis1=1, axis2=2)
    log_prior = 2 * (term.prior.lkj - 1) * np.log(diagonal).sum(axis=1)
    return np.asarray(
        rows @ posterior.coefficients @ (log_prior.mean() - log_prior) / len(log_prior)
    )
