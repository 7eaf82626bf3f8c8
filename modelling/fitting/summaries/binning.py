"""Grouping patients into bins that are large enough to store."""

import numpy as np

from ...arrays import Floats
from ...disclosure import SMALLEST_COUNT, held_in, merged_bins, quantile_bins, rounded
from ...families.endpoint import Endpoint
from ...model.summaries import RateBin
from ...study.response import Response
from .counts import shown_crude


def rate_bins(
    values: Floats, endpoint: Endpoint, response: Response, bins: int, by: Floats | None = None
) -> tuple[RateBin, ...]:
    """Each holds enough of every class of outcome, and two rows or more so as not to repeat a published arm."""
    sizes, patients = (
        np.column_stack([endpoint.family.classes(response), np.ones(len(values))]),
        response.patients,
    )
    least = np.append(np.full(sizes.shape[1] - 1, SMALLEST_COUNT), 2.0)
    if np.any(sizes.sum(axis=0) < least):
        return ()
    codes = quantile_bins(values if by is None else by, patients, bins)
    codes = merged_bins(np.column_stack([np.bincount(codes, size) for size in sizes.T]), least)[
        codes
    ]
    counts, sums = (np.bincount(codes, x) for x in (patients, patients * held_in(values, patients)))
    return tuple(
        RateBin(
            mean=rounded(total / count, 3 if endpoint.is_event else 4),
            patients=int(count),
            rate=crude.value,
        )
        for n, (count, total) in enumerate(zip(counts, sums, strict=True))
        if (crude := shown_crude(endpoint, response.take(codes == n)))
    )
