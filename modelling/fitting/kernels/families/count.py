"""The negative binomial's likelihood, in a form that stays exact as it nears the Poisson's."""

from math import exp, log1p
from typing import Any, NamedTuple

import numpy as np

from ....arrays import Codes, Floats
from ....families.count import Count, person_time
from ....study.response import Response
from ..compiled import inner, kernel
from .shared import quick_exp, quick_log1p

_SUMMED_TERMS = 20


class Outcomes(NamedTuple):
    counts: Floats
    totals: Floats
    weight: Floats
    exposure: Floats
    distinct: Floats
    """Each distinct count and total, with the weight of the rows that have them."""


def lay_out(family: Count, response: Response, cell: Codes) -> tuple[Outcomes, Codes]:
    pairs, which = np.unique(np.column_stack(response.columns[:2]), axis=0, return_inverse=True)
    distinct = np.column_stack([pairs, np.bincount(which.ravel(), response.weight)])
    own = response.value, response.total, response.weight, family.rate * person_time(response)
    counts, totals, weight, exposure = map(np.ascontiguousarray, own)
    return Outcomes(counts, totals, weight, exposure, distinct), np.arange(len(cell))


@inner
def _rising(count: float, size: float) -> tuple[float, float]:
    """log(Γ(count + size) / Γ(size) / size^count), and its derivative by -log(size).

    The first terms are summed, and the rest come from Stirling's series.
    """
    value, gradient = 0.0, 0.0
    for step in range(int(min(count, _SUMMED_TERMS))):
        value += log1p(step / size)
        gradient += step / (size + step)
    if count > _SUMMED_TERMS:
        rest, low, high = count - _SUMMED_TERMS, size + _SUMMED_TERMS, size + count
        growth = log1p(rest / low)
        value += (high - 0.5) * growth + rest * (log1p(_SUMMED_TERMS / size) - 1)
        value += (1 / high - 1 / low) / 12 - (1 / high**3 - 1 / low**3) / 360
        digammas = growth - (1 / high - 1 / low) / 2 - (1 / high**2 - 1 / low**2) / 12
        gradient += rest - size * (digammas + (1 / high**4 - 1 / low**4) / 120)
    return value, gradient


@kernel
def log_likelihood(
    outcomes: Outcomes, eta: Floats, auxiliary: Floats, by_eta: Floats, by_auxiliary: Floats
) -> float:
    total, by_dispersion, unit_size = 0.0, 0.0, exp(-auxiliary[0, 0])
    for n in range(len(outcomes.distinct)):
        value, gradient = _rising(outcomes.distinct[n, 0], outcomes.distinct[n, 1] * unit_size)
        total += outcomes.distinct[n, 2] * value
        by_dispersion += outcomes.distinct[n, 2] * gradient
    for row in range(len(eta)):
        count, size = outcomes.counts[row], outcomes.totals[row] * unit_size
        mean = outcomes.exposure[row] * quick_exp(eta[row])
        excess, weight = quick_log1p(mean / size), outcomes.weight[row]
        pull = (count + size) * mean / (mean + size)
        total += weight * (count * min(eta[row], 40.0) - (count + size) * excess)
        by_eta[row] = weight * (count - pull)
        by_dispersion += weight * (size * excess - pull)
    by_auxiliary[0, 0] = by_dispersion
    return total


def observe(family: Count, response: Response, eta: Any, auxiliary: Any, cell: Codes) -> None:
    import pymc as pm

    mean = family.rate * person_time(response) * pm.math.exp(eta)
    size = response.total * pm.math.exp(-auxiliary[0, 0])
    pm.NegativeBinomial("counts", mu=mean, alpha=size, observed=response.value)
