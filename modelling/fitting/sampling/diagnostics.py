"""Rank-normalised split R-hat and effective sample sizes (Vehtari and others, 2021).

They equal ArviZ's, but work on many parameters at once and need none of its imports, which take
longer than a small fit. Arrays are parameters by chains by draws.
"""

from typing import Any

import numpy as np
from scipy.special import ndtri

from ...arrays import Floats
from ...model.posterior import Diagnostics

_PARAMETERS_AT_ONCE = 16


def diagnose(draws: dict[str, Floats], stats: dict[str, Any]) -> tuple[Floats, Diagnostics]:
    """R-hat, bulk ESS and tail ESS by parameters, and the worst of each."""
    parameters = np.concatenate(list(draws.values()), axis=2).transpose(2, 0, 1)
    batches = np.split(parameters, range(_PARAMETERS_AT_ONCE, len(parameters), _PARAMETERS_AT_ONCE))
    with np.errstate(invalid="ignore", divide="ignore"):
        rhat, bulk, tail = table = np.concatenate(list(map(_convergence, batches)), axis=1)
    worst = [float(x) if np.isfinite(x) else None for x in (rhat.max(), bulk.min(), tail.min())]
    return table, Diagnostics(
        rhat=worst[0],
        ess_bulk=worst[1],
        ess_tail=worst[2],
        divergences=int(stats["diverging"].sum()),
        draws=stats["diverging"].size,
    )


def _convergence(chains: Floats) -> Floats:
    half = chains.shape[2] // 2
    halves = np.ascontiguousarray(np.concatenate([chains[..., :half], chains[..., -half:]], axis=1))
    low, middle, high = np.quantile(halves, (0.05, 0.5, 0.95), axis=(1, 2), keepdims=True)
    scores = _normal_scores(halves)
    rhat = np.maximum(_rhat(scores), _rhat(_normal_scores(abs(halves - middle))))
    tail = np.minimum(_ess(1.0 * (halves <= low)), _ess(1.0 * (halves <= high)))
    return np.where(np.isfinite(halves).all(axis=(1, 2)), [rhat, _ess(scores), tail], np.nan)


def _normal_scores(chains: Floats) -> Floats:
    """Ties, as from a rejected step, share their mean rank."""
    pooled = chains.reshape(len(chains), -1)
    size, order = pooled.shape[1], np.argsort(pooled, axis=1)
    is_first = np.diff(np.take_along_axis(pooled, order, 1), prepend=-np.inf) != 0
    firsts = np.flatnonzero(is_first)
    ties = np.diff(firsts, append=pooled.size)
    by_half_rank = ndtri((np.arange(2 * size - 1) / 2 + 5 / 8) / (size + 1 / 4))
    ordered = np.repeat(by_half_rank[2 * (firsts % size) + ties - 1], ties)
    scores = np.empty_like(pooled)
    np.put_along_axis(scores, order, ordered.reshape(pooled.shape), 1)
    return scores.reshape(chains.shape)


def _variances(chains: Floats) -> tuple[Floats, Floats]:
    """Within the chains, and pooled."""
    draws, within = chains.shape[2], chains.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (draws - 1) / draws + chains.mean(axis=2).var(axis=1, ddof=1)


def _rhat(chains: Floats) -> Floats:
    within, pooled = _variances(chains)
    return np.sqrt(pooled / within)


def _ess(chains: Floats) -> Floats:
    """By Geyer's initial monotone sequence of the autocorrelations, summed in pairs."""
    _, count, draws = chains.shape
    within, pooled = _variances(chains)
    spectrum = np.fft.rfft(chains - chains.mean(axis=2, keepdims=True), 2 * draws)
    covariance = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=1)) / draws
    lags = (draws - 1) // 2 * 2
    correlation = 1 - (within[:, None] - covariance[:, :lags]) / pooled[:, None]
    correlation[:, 0] = 1
    even, pairs = correlation[:, ::2], correlation[:, ::2] + correlation[:, 1::2]
    counted = np.logical_and.accumulate(pairs[:, :-1] > 0, axis=1)
    total = (np.minimum.accumulate(pairs[:, :-1], axis=1) * counted).sum(axis=1)
    last = np.arange(len(chains)), counted.sum(axis=1)
    time = 2 * total - 1 + np.where(pairs[last] < 0, np.maximum(even[last], 0), even[last])
    return np.asarray(count * draws / np.maximum(time, 1 / np.log10(count * draws)))
