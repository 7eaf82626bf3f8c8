"""How a model's effect is spread over the trial's patients, and how well it predicts them."""

from statistics import NormalDist

import numpy as np

from ...arrays import Codes, Floats
from ...defaults import PATIENT_INTERVAL
from ...disclosure import SMALLEST_COUNT, held_in, merged_bins, rounded, shown, weighted_quantiles
from ...effects.contrasts import MEASURES, Pair, measures_from_odds, odds_of
from ...effects.estimates import estimate, quantiles
from ...model.posterior import Posterior
from ...model.summaries import (
    AverageEffect,
    Estimate,
    Histogram,
    MeasureSpread,
    Performance,
    Population,
    Quarter,
)
from ...study.trial import Trial
from ..comparing.cross_validation import Points
from ..comparing.psis import Pointwise
from .binning import quantile_bins, rate_bins

# A patient's median from a quarter of the draws is within 0.04 of their posterior sd.
_EVERY = 4
_PERCENTILES = np.array([0.05, 0.5, 0.95])
_BASELINE_BANDS = 12
_BAND_PATIENTS = 50
_HISTOGRAM_BINS = 40


def _mean_outcomes(posterior: Posterior, trial: Trial, pair: Pair, part: Codes) -> Floats:
    """Each part's mean chance of the event and of none: arms by those two by parts by draws.

    Both are summed, since 1 minus a risk near 1 rounds to 0.
    """
    weights = np.eye(part.max() + 1)[part].T * trial.patients
    weights /= weights.sum(axis=1, keepdims=True)
    means = np.zeros((2, 2, len(weights), posterior.diagnostics.draws))
    for (events, others), arm in zip(means, pair, strict=True):
        for chunk, log_odds in posterior.log_odds_in_chunks(trial.rows.in_arm(arm)):
            odds = odds_of(log_odds)
            spared = 1 / (1 + odds)
            events += weights[:, chunk] @ (odds * spared)
            others += weights[:, chunk] @ spared
    return means


def _average(outcomes: Floats) -> AverageEffect:
    treated, control = outcomes[:, 0] / outcomes[:, 1]
    draws = measures_from_odds(treated, control)
    return AverageEffect(
        measures={name: estimate(values, PATIENT_INTERVAL) for name, values in draws.items()},
        probability_lower=float(np.mean(treated < control)),
    )


def average_effect(posterior: Posterior, trial: Trial, pair: Pair) -> AverageEffect:
    """Everyone treated against everyone on control."""
    everyone = np.zeros(len(trial.rows), np.intp)
    return _average(_mean_outcomes(posterior, trial, pair, everyone)[:, :, 0])


def population(posterior: Posterior, trial: Trial, pair: Pair) -> Population:
    medians = np.empty((len(MEASURES), len(trial.rows)))
    arms = (posterior.log_odds_in_chunks(trial.rows.in_arm(arm), _EVERY) for arm in pair)
    for (chunk, treated), (_, control) in zip(*arms, strict=True):
        draws = measures_from_odds(odds_of(treated), odds_of(control))
        medians[:, chunk] = [quantiles(draws[measure], 0.5)[0] for measure in MEASURES]
    baseline, totals = medians[0].round(10), trial.patients
    medians = np.array([held_in(values, totals) for values in medians])
    band = _baseline_bands(baseline, totals)
    edges = [_edges(medians[:2], totals)] * 2 + [_edges(row[None], totals) for row in medians[2:]]
    quarter = quantile_bins(baseline, totals, 4)
    sizes = np.bincount(quarter, totals)
    outcomes = _mean_outcomes(posterior, trial, pair, quarter)
    treated, control = outcomes[:, 0]
    return Population(
        average=_average(sizes @ outcomes),
        spreads={m: _spread(medians[n], edges[n], totals, band) for n, m in enumerate(MEASURES)},
        baseline_bands=(np.bincount(band, totals * medians[0]) / np.bincount(band, totals))
        .round(4)
        .tolist(),
        quarters=tuple(
            Quarter(
                patients=int(size),
                baseline_risk=float(control[n].mean()),
                modelled=estimate(control[n] - treated[n], PATIENT_INTERVAL),
                observed=_observed(trial.take(quarter == n), pair),
            )
            for n, size in enumerate(sizes)
        ),
    )


def _baseline_bands(baseline: Floats, totals: Floats) -> Codes:
    """Narrow where patients are many, and reaching into the sparse high risks."""
    steps = np.linspace(0, 1, _BASELINE_BANDS + 1)[1:-1]
    codes = np.searchsorted(
        np.union1d(weighted_quantiles(baseline, totals, steps), steps), baseline
    )
    return merged_bins(np.bincount(codes, totals)[:, None], _BAND_PATIENTS)[codes]


def _edges(measures: Floats, totals: Floats) -> Floats:
    """Histogram edges for all but the most extreme patients, shared by these measures."""
    ends = [weighted_quantiles(values, totals, np.array([0.002, 0.99])) for values in measures]
    low, high = rounded(np.min(ends)), rounded(np.max(ends))
    margin = abs(high) / 100 if np.isclose(low, high) else 0
    return np.linspace(
        low - margin, high + margin, int(np.clip(totals.sum() // 40, 5, _HISTOGRAM_BINS)) + 1
    )


def _spread(values: Floats, edges: Floats, totals: Floats, band: Codes) -> MeasureSpread:
    counts, _ = np.histogram(values, edges, weights=totals)
    return MeasureSpread(
        histogram=Histogram(edges=edges.tolist(), counts=tuple(shown(n) or 0 for n in counts)),
        percentiles=_percentiles(values, totals),
        by_baseline=tuple(
            _percentiles(values[band == n], totals[band == n]) for n in range(band.max() + 1)
        ),
    )


def _percentiles(values: Floats, totals: Floats) -> tuple[float, float, float]:
    low, middle, high = map(rounded, weighted_quantiles(values, totals, _PERCENTILES))
    return low, middle, high


def _observed(trial: Trial, pair: Pair) -> Estimate | None:
    """The crude ARR, with Agresti and Caffo's interval."""
    events, totals = (
        np.bincount(trial.rows.arm, counts, len(trial.arms))[list(pair)]
        for counts in (trial.events, trial.patients)
    )
    if min(events.min(), (totals - events).min()) < SMALLEST_COUNT:
        return None
    crude, adjusted = float(np.diff(events / totals)[0]), (events + 1) / (totals + 2)
    centre, se = np.diff(adjusted)[0], np.sqrt((adjusted * (1 - adjusted) / (totals + 2)).sum())
    margin = NormalDist().inv_cdf((1 + PATIENT_INTERVAL) / 2) * se
    crude, lower, upper = (round(value, 4) for value in (crude, centre - margin, centre + margin))
    return Estimate(mean=crude, median=crude, lower=lower, upper=upper)


def performance(points: Points, values: Pointwise) -> Performance:
    """From each patient's leave-one-out probability of their own outcome.

    Among identical patients that risk is lower for those who had the event, so they are binned
    together, by their fitted risk, and count as ties in the C index.
    """
    happened, copies = points.trial.events, points.copies
    risks, fitted = (
        np.where(happened == 1, np.exp(x), -np.expm1(x)) for x in (values.loo, values.fitted)
    )
    brier = float(np.average((risks - happened) ** 2, weights=copies))
    if not points.trial.study.covariates:
        return Performance(c_index=None, brier=brier, calibration=())

    def counts(by: Floats) -> tuple[Floats, Floats]:
        rank = np.unique(by, return_inverse=True)[1]
        events, others = (np.bincount(rank, copies * x) for x in (happened, 1 - happened))
        return events, others

    events, others = counts(risks)
    concordant = events @ (np.cumsum(others) - others / 2) + np.dot(*counts(fitted.round(11))) / 2
    bins = int(np.clip(copies.sum() // 100, 3, 10))
    return Performance(
        c_index=float(concordant / (events.sum() * others.sum())),
        brier=brier,
        calibration=rate_bins(risks, copies * happened, copies, bins, by=fitted.round(11)),
    )
