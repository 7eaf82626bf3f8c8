"""The cumulative logit's likelihood. Rows lie in runs by cell and level.

A level's chance is that of passing the cut point below it, times that of not passing the one
above, times 1 − exp(−gap). So it is two binomial terms and one that all its rows share.
"""

from math import exp, expm1, log
from typing import Any, NamedTuple

import numpy as np

from ....arrays import Codes, Floats
from ....families.ordinal import Ordinal
from ....study.response import Response
from ..compiled import kernel
from .shared import in_runs, logistic


class Outcomes(NamedTuple):
    weight: Floats
    zeros: Floats
    starts: Codes
    sizes: Floats
    """The patients in each run."""
    repeated: Codes
    """The rows that stand for more than one patient, counted from the start of their run."""
    repeated_starts: Codes
    gap_loadings: Floats


def lay_out(family: Ordinal, response: Response, cell: Codes) -> tuple[Outcomes, Codes]:
    levels = family.slots + 2
    key, runs = cell * levels + response.value.astype(np.intp), (int(cell.max()) + 1) * levels
    order, starts = in_runs(key, runs)
    weight, key = response.weight[order], key[order]
    repeated = np.flatnonzero(weight != 1)
    places = repeated - starts[key[repeated]], in_runs(key[repeated], runs)[1]
    sizes, loadings = np.bincount(key, weight, runs), np.ascontiguousarray(family.gap_loadings)
    return Outcomes(weight, np.zeros(len(key)), starts, sizes, *places, loadings), order


@kernel
def log_likelihood(
    outcomes: Outcomes, eta: Floats, auxiliary: Floats, by_eta: Floats, by_auxiliary: Floats
) -> float:
    total, (count, gaps) = 0.0, outcomes.gap_loadings.shape
    widths = np.empty(gaps)
    for cell in range(len(auxiliary)):
        first = cell * (count + 1)
        for gap in range(gaps):
            width, size = exp(auxiliary[cell, gap]), outcomes.sizes[first + gap + 1]
            widths[gap] = width
            if size:
                total += size * log(-expm1(-width))
                by_auxiliary[cell, gap] = size * width / expm1(width)
        for n in range(count):
            cut, pull = 0.0, 0.0
            for gap in range(gaps):
                cut += outcomes.gap_loadings[n, gap] * widths[gap]
            for place in range(first + n, first + n + 2):
                run = slice(outcomes.starts[place], outcomes.starts[place + 1])
                some = slice(outcomes.repeated_starts[place], outcomes.repeated_starts[place + 1])
                passed = outcomes.weight[run] if place > first + n else outcomes.zeros[run]
                part, own_pull = logistic(
                    eta[run],
                    cut,
                    passed,
                    outcomes.weight[run],
                    outcomes.repeated[some],
                    by_eta[run],
                )
                total, pull = total + part, pull + own_pull
            for gap in range(gaps):
                by_auxiliary[cell, gap] -= pull * outcomes.gap_loadings[n, gap] * widths[gap]
    return total


def observe(family: Ordinal, response: Response, eta: Any, auxiliary: Any, cell: Codes) -> None:
    import pymc as pm

    cuts = (pm.math.exp(auxiliary) @ family.gap_loadings.T)[cell]
    pm.OrderedLogistic("levels", eta, cuts, compute_p=False, observed=response.value.astype(int))
