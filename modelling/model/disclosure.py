"""The rule that keeps small counts of patients out of a fit file."""

import numpy as np

from ..study.limits import SMALLEST_COUNT as SMALLEST_COUNT
from ..study.trial import Codes, Floats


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


def shown(count: float) -> int | None:
    """A count as it may be stored: None from 1 up to the smallest count."""
    return None if 0 < count < SMALLEST_COUNT else int(count)
