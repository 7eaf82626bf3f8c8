"""Counting patients by level, with the same levels hidden in every table that shows them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Codes, Floats
from ...disclosure import SMALLEST_COUNT, hidden_rows, rounded, stands_out
from ...families.base import Crude, Family
from ...families.endpoint import Endpoint
from ...study.factorial import margins
from ...study.response import Response
from ...study.trial import Trial


class Counts(NamedTuple):
    by_outcome: Floats
    """Levels by the family's classes, such as events and non-events."""
    by_arm: Floats
    hidden: NDArray[np.bool_]


def counts_by(
    trial: Trial, family: Family, codes: Codes, levels: int, *, by_arm: bool = True
) -> Counts:
    """`by_arm` says that counts by arm will be stored too, so that either table could betray the other."""
    classes = family.classes(trial.response).T
    outcome = np.column_stack([np.bincount(codes, counts, levels) for counts in classes])
    arms = np.bincount(
        codes * len(trial.arms) + trial.rows.arm, trial.patients, levels * len(trial.arms)
    )
    arm = arms.reshape(levels, -1)
    return Counts(outcome, arm, hidden_rows(np.hstack([outcome, arm]) if by_arm else outcome))


def shown_crude(endpoint: Endpoint, response: Response) -> Crude | None:
    """These patients' crude risk, mean or rate, unless it is unknown or would give one of them away."""
    classes = endpoint.family.classes(response).sum(axis=0)
    if classes.min() < SMALLEST_COUNT:
        return None
    if (
        not endpoint.is_event
        and not endpoint.outcome.is_aggregate
        and stands_out(response.value, response.patients)
    ):
        return None
    crude = endpoint.crude(response)
    return Crude(rounded(crude.value, 4), crude.variance) if np.isfinite(crude.value) else None


def members_of_arms(trial: Trial) -> list[list[int]]:
    """The arms whose patients make up each arm, and then each margin of a factorial trial."""
    mixed = (np.flatnonzero(margin.weights).tolist() for margin in margins(trial.study.treatment))
    return [*([arm] for arm in range(len(trial.arms))), *mixed]
