"""Grouping patients into bins that are large enough to store."""

import numpy as np

from ...arrays import Codes, Floats
from ...disclosure import SMALLEST_COUNT, held_in, merged_bins, rounded, weighted_quantiles
from ...model.summaries import RateBin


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
    inner = totals * held_in(values, totals)
    patients, happened, sums = (np.bincount(codes, x) for x in (totals, events, inner))
    return tuple(
        RateBin(mean=rounded(total / count), patients=int(count), rate=rounded(hits / count, 4))
        for count, hits, total in zip(patients, happened, sums, strict=True)
    )
