"""The rules that keep single patients out of a fit file.

`protection.py` applies them to a trial before it is modelled. Every number that is then taken from
the sample and stored goes through one of these functions. docs/fit-file.md says what that promises.
"""

from math import floor, log10

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Codes, Floats
from .study.limits import SMALLEST_COUNT as SMALLEST_COUNT

_EXACT_DIGITS = 9


def rounded(value: float, digits: int = 3) -> float:
    """To so many significant digits."""
    return float(f"{value:.{digits}g}")


def weighted_quantiles(values: Floats, counts: Floats, levels: Floats) -> Floats:
    """R's default quantiles of `values`, each repeated `counts` times."""
    order = np.argsort(values)
    ends = np.cumsum(counts[order])
    ranks = levels * (ends[-1] - 1)
    below, above = (
        values[order][np.searchsorted(ends, rank, side="right")]
        for rank in (np.floor(ranks), np.ceil(ranks))
    )
    return np.asarray(below + (ranks % 1) * (above - below))


def held_in(values: Floats, patients: Floats) -> Floats:
    """With the few most extreme patients at each end moved in to the next, so that none stands out."""
    order = np.argsort(values)
    ends = np.cumsum(patients[order])
    kept = min(SMALLEST_COUNT, (ends[-1] + 1) // 2)
    low, high = values[order][np.searchsorted(ends, [kept, ends[-1] + 1 - kept])]
    return np.asarray(np.clip(values, low, high))


def mean_and_sd(values: Floats, patients: Floats) -> tuple[float, float]:
    """Exact, and so not to be stored."""
    mean = float(np.average(values, weights=patients))
    return mean, float(np.sqrt(patients @ (values - mean) ** 2 / max(patients.sum() - 1, 1)))


def to_step(value: float, spread: float) -> float:
    """To a round step of at most a tenth of `spread`."""
    size = (spread or abs(value) or 1.0) / 10
    unit = 10.0 ** floor(log10(size))
    step = unit * max(n for n in (1, 2, 5) if n == 1 or n * unit <= size)
    return rounded(round(value / step) * step, 12)


def centre_and_scale(values: Floats, patients: Floats) -> tuple[float, float]:
    """A round mean and standard deviation, on which no extreme patient has left a mark."""
    known = ~np.isnan(values)
    mean, sd = mean_and_sd(held_in(values[known], patients[known]), patients[known])
    sd = sd or rounded(mean_and_sd(values[known], patients[known])[1], 1)
    return to_step(mean, sd), rounded(sd, 2) or 1.0


def coarse_quantiles(values: Floats, patients: Floats, *levels: float) -> list[float]:
    """Held back from the extremes, and rounded unless several patients share the value."""
    inner = held_in(values, patients)
    # Whole numbers are never rounded to fractions.
    spread = max(mean_and_sd(inner, patients)[1], 10 * bool(np.all(inner % 1 == 0)))
    return [
        rounded(value, _EXACT_DIGITS)
        if _is_shared(value, values, patients)
        else to_step(value, spread)
        for value in weighted_quantiles(inner, patients, np.array(levels))
    ]


def _is_shared(value: float, values: Floats, patients: Floats) -> bool:
    return bool(patients[np.isclose(values, value, 1e-9, 0)].sum() >= SMALLEST_COUNT)


def coarse_dose(dose: float, doses: Floats, patients: Floats) -> float:
    """As it is if several of these patients took it, and otherwise to two digits."""
    return rounded(dose, _EXACT_DIGITS if _is_shared(dose, doses, patients) else 2)


def coarse_floor(value: float, values: Floats, patients: Floats) -> float:
    """As it is if several of these patients share it, and otherwise rounded down to two digits."""
    if value <= 0 or _is_shared(value, values, patients):
        return value
    unit = 10.0 ** (floor(log10(value)) - 1)
    return rounded(floor(value / unit + 1e-9) * unit, 2)


def dose_range(doses: Floats, patients: Floats) -> tuple[float, float]:
    """The lowest and largest doses that several patients reached; 0 and 0 if there were too few."""
    if patients.sum() < SMALLEST_COUNT:
        return 0.0, 0.0
    inner = held_in(doses, patients)
    return coarse_dose(inner.min(), doses, patients), coarse_dose(inner.max(), doses, patients)


def hidden_rows(counts: ArrayLike) -> NDArray[np.bool_]:
    """Which rows of a table to hide, where its column totals are known.

    A row with a small count or a zero is hidden whole. So are the next smallest, until the totals
    give away no hidden row and no small sum of them. An empty row describes nobody.
    """
    table = np.asarray(counts, float)
    is_used = table.any(axis=1)
    table = table[:, table.any(axis=0)]
    hidden = is_used & (table < SMALLEST_COUNT).any(axis=1)
    for row in np.argsort(table.sum(axis=1), kind="stable"):
        if hidden.any() and (hidden.sum() < 2 or table[hidden].sum(axis=0).min() < SMALLEST_COUNT):
            hidden[row] = is_used[row]
    return np.asarray(hidden)


def merged_bins(counts: Floats, least: Floats | int = SMALLEST_COUNT) -> Codes:
    """Number runs of neighbouring bins so that every column of each run reaches `least`."""
    runs = np.zeros(len(counts), np.intp)
    run, held = 0, np.zeros(counts.shape[1])
    for position, count in enumerate(counts):
        runs[position] = run
        held += count
        if np.all(held >= least):
            run, held = run + 1, np.zeros_like(held)
    return np.minimum(runs, max(run - 1, 0))


def quantile_bins(values: Floats, counts: Floats, bins: int) -> Codes:
    """About equal numbers of patients; equal values stay together."""
    cuts = np.unique(weighted_quantiles(values, counts, np.arange(1, bins) / bins))
    codes = np.searchsorted(cuts, values)
    return merged_bins(np.bincount(codes, counts)[:, None])[codes]


def shown(count: float) -> int | None:
    """A count that is part of no stored total: None from 1 up to the smallest count."""
    return None if 0 < count < SMALLEST_COUNT else int(count)


def stands_out(values: Floats, patients: Floats) -> bool:
    """Whether a few patients' values could be worked out from the mean and standard deviation."""
    sizes = np.bincount(np.unique(values, return_inverse=True)[1], patients)
    if sizes.sum() - sizes.max() < SMALLEST_COUNT:
        return True
    squares = (values - np.average(values, weights=patients)) ** 2
    return bool(squares.max() > patients @ squares / 2)
