"""How a model's effect is spread over the trial's patients, and what it comes to on average."""

import numpy as np

from ...arrays import Codes, Floats
from ...defaults import PATIENT_INTERVAL
from ...disclosure import held_in, merged_bins, quantile_bins, rounded, shown, weighted_quantiles
from ...effects.averaging import average_patient, summed_moments
from ...effects.contrasts import Pair, effect_of
from ...effects.estimates import estimate, quantiles
from ...families.base import Predictor
from ...families.endpoint import Endpoint
from ...model.posterior import Posterior
from ...model.summaries import (
    AverageEffect,
    Histogram,
    MeasureSpread,
    Population,
    Quarter,
)
from ...study.trial import Trial
from .observed import crude_difference

_FEWEST_DRAWS = 200
"""A large trial's medians use only some draws. With this many, each is within 0.09 of its posterior sd."""
_MEDIAN_WORK = 8_000_000
_PERCENTILES = np.array([0.05, 0.5, 0.95])
_BASELINE_BANDS = 12
_BAND_PATIENTS = 50
_HISTOGRAM_BINS = 40


def average_effect(
    posterior: Posterior, trial: Trial, pair: Pair, endpoint: Endpoint
) -> AverageEffect:
    """Everyone treated against everyone on control."""

    def average(arm: int) -> Predictor:
        mix = posterior.model.mix(arm)
        parts = [
            average_patient(posterior, trial.rows.in_arm(each), trial.patients) for each in mix
        ]
        return endpoint.family.mixed(parts, list(mix.values()))

    treated, control = map(average, pair)
    return effect_of(endpoint.compare((treated, control)), endpoint, PATIENT_INTERVAL)


def _medians(
    posterior: Posterior, trial: Trial, pair: Pair, endpoint: Endpoint
) -> dict[str, Floats]:
    """Each patient's, for every measure that is quick enough."""
    keys = [key for key, measure in endpoint.measures.items() if not measure.is_costly]
    work = len(trial.rows) * (endpoint.family.slots if posterior.rival else 1)
    draws = max(_MEDIAN_WORK // work, _FEWEST_DRAWS)
    every, medians = (
        max(posterior.diagnostics.draws // draws, 1),
        np.empty((len(keys), len(trial.rows))),
    )
    arms = (posterior.predictors_in(trial.rows, arm, every) for arm in pair)
    for (chunk, treated), (_, control) in zip(*arms, strict=True):
        found = endpoint.compare((treated, control), keys)
        medians[:, chunk] = [quantiles(values, 0.5)[0] for values in found.values()]
    return dict(zip(keys, medians, strict=True))


def population(
    posterior: Posterior, trial: Trial, pair: Pair, endpoint: Endpoint
) -> tuple[Population, list[Predictor]]:
    """The study's own comparison; and, for every arm, the whole trial as one patient."""
    found, totals, family = (
        _medians(posterior, trial, pair, endpoint),
        trial.patients,
        endpoint.family,
    )
    baseline = found[endpoint.measures.control.key].round(10)
    medians = np.array([held_in(values, totals) for values in found.values()])
    band = _baseline_bands(baseline, totals, endpoint.is_event)
    edges = [_edges(medians[:2], totals)] * 2 + [_edges(row[None], totals) for row in medians[2:]]
    quarters = quantile_bins(baseline, totals, 4)
    parts = [trial.take(quarters == n) for n in range(quarters.max() + 1)]
    sums = [
        [summed_moments(posterior, part.rows.in_arm(arm), part.patients) for part in parts]
        for arm in range(len(trial.arms))
    ]
    sums += list(np.tensordot(posterior.model.margins, sums, 1)) if posterior.model.margins else []
    averages = [family.from_moments(np.sum(each, axis=0) / totals.sum()) for each in sums]

    def quarter(n: int, part: Trial) -> Quarter:
        size, measures = part.patients.sum(), endpoint.measures
        treated, control = (family.from_moments(sums[arm][n] / size) for arm in pair)
        draws = endpoint.compare(
            (treated, control), (measures.control.key, measures.difference.key)
        )
        return Quarter(
            patients=int(size),
            baseline_risk=float(draws[measures.control.key].mean()),
            modelled=estimate(draws[measures.difference.key][0], PATIENT_INTERVAL),
            observed=crude_difference(
                part, [list(posterior.model.mix(arm)) for arm in pair], endpoint
            ),
        )

    by_band = np.bincount(band, totals * medians[0]) / np.bincount(band, totals)
    result = Population(
        average=effect_of(
            endpoint.compare((averages[pair[0]], averages[pair[1]])), endpoint, PATIENT_INTERVAL
        ),
        spreads={key: _spread(medians[n], edges[n], totals, band) for n, key in enumerate(found)},
        baseline_bands=[rounded(value, 4) for value in by_band],
        quarters=tuple(quarter(n, part) for n, part in enumerate(parts)),
    )
    return result, averages


def _baseline_bands(baseline: Floats, totals: Floats, is_risk: bool) -> Codes:
    """Narrow where patients are many, and reaching into the sparse high risks."""
    steps = np.linspace(0, 1, _BASELINE_BANDS + 1)[1:-1]
    cuts = np.union1d(weighted_quantiles(baseline, totals, steps), steps if is_risk else [])
    codes = np.searchsorted(cuts, baseline)
    return merged_bins(np.bincount(codes, totals)[:, None], _BAND_PATIENTS)[codes]


def _edges(measures: Floats, totals: Floats) -> Floats:
    """Histogram edges for all but the most extreme patients, shared by these measures."""
    ends = [weighted_quantiles(values, totals, np.array([0.002, 0.99])) for values in measures]
    low, high = rounded(np.min(ends)), rounded(np.max(ends))
    margin = abs(high) / 100 if np.isclose(low, high, 0.02) else 0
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
