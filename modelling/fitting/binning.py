"""Grouping patients into bins that are large enough to store."""

from decimal import ROUND_CEILING, Context

import numpy as np

from ..model.disclosure import SMALLEST_COUNT, merged_bins
from ..model.splines import weighted_quantiles
from ..model.summaries import RateBin
from ..study.trial import Codes, Floats


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def rounded_up(value: float) -> float:
    """To three significant digits, so that a stored end of the data is no patient's exact value."""
    return float(Context(3, ROUND_CEILING).create_decimal(f"{value:.12g}"))


def inner_quantiles(values: Floats, counts: Floats, *levels: float) -> list[float]:
    """Quantiles held back from the few most extreme patients, and rounded."""
    margin = min(SMALLEST_COUNT / counts.sum(), 0.5)
    found = weighted_quantiles(values, counts, np.clip(levels, margin, 1 - margin))
    decimals = 2 - int(np.floor(np.log10(float(values.std()) or 1.0)))
    return [round(float(value), decimals) for value in found]


def quantile_bins(values: Floats, counts: Floats, bins: int) -> Codes:
    """About equal numbers of patients; equal values stay together."""
    cuts = np.unique(weighted_quantiles(values, counts, np.arange(1, bins) / bins))
    codes = np.searchsorted(cuts, values)
    return merged_bins(np.bincount(codes, counts)[:, None])[codes]


def rate_bins(
    values: Floats, events: Floats, totals: Floats, bins: int, by: Floats | None = None
) -> tuple[RateBin, ...]:
    """Each holds enough of both outcomes, and two rows or more so as not to repeat a published arm."""
    sizes = np.column_stack([events, totals - events, np.ones(len(events))])
    least = np.array([SMALLEST_COUNT, SMALLEST_COUNT, 2.0])
    if np.any(sizes.sum(axis=0) < least):
        return ()
    codes = quantile_bins(values if by is None else by, totals, bins)
    codes = merged_bins(np.column_stack([np.bincount(codes, size) for size in sizes.T]), least)[
        codes
    ]
    patients, happened, sums = (np.bincount(codes, x) for x in (totals, events, totals * values))
    return tuple(
        RateBin(mean=rounded(total / count, 4), patients=int(count), rate=rounded(hits / count, 4))
        for count, hits, total in zip(patients, happened, sums, strict=True)
    )
