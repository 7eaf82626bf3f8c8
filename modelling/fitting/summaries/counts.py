"""Counting patients by level, with the same levels hidden in every table that shows them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Codes, Floats
from ...disclosure import hidden_rows
from ...study.trial import Trial


class Counts(NamedTuple):
    by_outcome: Floats
    """Levels by events and non-events."""
    by_arm: Floats
    hidden: NDArray[np.bool_]


def counts_by(trial: Trial, codes: Codes, levels: int, *, by_arm: bool = True) -> Counts:
    """`by_arm` says that counts by arm will be stored too, so that either table could betray the other."""
    outcomes = trial.events, trial.patients - trial.events
    outcome = np.column_stack([np.bincount(codes, counts, levels) for counts in outcomes])
    arms = np.bincount(
        codes * len(trial.arms) + trial.rows.arm, trial.patients, levels * len(trial.arms)
    )
    arm = arms.reshape(levels, -1)
    return Counts(outcome, arm, hidden_rows(np.hstack([outcome, arm]) if by_arm else outcome))
