"""Grouping patients into bins that are large enough to store."""

import numpy as np

from ..model.disclosure import SMALLEST_COUNT, merged_bins
from ..model.splines import weighted_quantiles
from ..model.summaries import RateBin
from ..study.trial import Codes, Floats


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def inner_quantiles(values: Floats, counts: Floats, *levels: float) -> list[float]:
    """Quantiles held back from the few most extreme patients, and rounded."""
    margin = min(SMALLEST_COUNT / counts.sum(), 0.5)
    found = weighted_quantiles(values, counts, np.clip(levels, margin, 1 - margin))
    decimals = 2 - int(np.floor(np.log10(float(values.std()) or 1.0)))
    return [round(float(value), decimals) for value in found]


def quantile_bins(values: Floats, counts: Floats, bins: int, least_rows: int = 1) -> Codes:
    """About equal numbers of patients; equal values stay together."""
    cuts = np.unique(weighted_quantiles(values, counts, np.arange(1, bins) / bins))
    codes = np.searchsorted(cuts, values)
    sizes = np.column_stack([np.bincount(codes, counts), np.bincount(codes)]).astype(float)
    return merged_bins(sizes, np.array([SMALLEST_COUNT, least_rows]))[codes]


def rate_bins(values: Floats, events: Floats, totals: Floats, bins: int) -> tuple[RateBin, ...]:
    """Each holds two rows or more, so that none repeats a published arm."""
    if totals.sum() < SMALLEST_COUNT:
        return ()
    codes = quantile_bins(values, totals, bins, least_rows=2)
    patients, happened, sums = (np.bincount(codes, x) for x in (totals, events, totals * values))
    return tuple(
        RateBin(mean=rounded(total / count, 4), patients=int(count), rate=rounded(hits / count, 4))
        for count, hits, total in zip(patients, happened, sums, strict=True)
    )
