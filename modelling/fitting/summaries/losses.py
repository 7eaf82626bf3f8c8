"""How far the outcomes that were lost could move a trial's odds ratio."""

from itertools import combinations
from statistics import NormalDist

import numpy as np

from ...defaults import PATIENT_INTERVAL
from ...disclosure import rounded
from ...families.base import Family
from ...model.group_terms import has_trials
from ...model.summaries import ExtremeCases
from ...study.factorial import mismatch
from ...study.trial import Trial
from ..provenance import askable_arms
from .counts import members_of_arms

_REACH = NormalDist().inv_cdf((1 + PATIENT_INTERVAL) / 2)


def extreme_cases(trial: Trial, family: Family) -> tuple[ExtremeCases, ...]:
    """For each pair of arms in which they would move it beyond its usual interval, or across 1."""
    # Crude rates across trials compare nothing, and a measurement has no best or worst case.
    if trial.study.dose or has_trials(trial) or not family.has_plain_events:
        return ()
    counts = family.classes(trial.response)[:, 0], trial.patients
    events, totals = (np.bincount(trial.rows.arm, x) for x in counts)
    lost = np.array([trial.excluded.get(arm, 0) for arm in trial.arms])
    members, names, found = members_of_arms(trial), askable_arms(trial), []
    events, totals, lost = (
        np.array([x[each].sum() for each in members]) for x in (events, totals, lost)
    )
    assert trial.study.treatment
    for control, treated in combinations(range(len(members)), 2):
        if mismatch(trial.study.treatment, names[treated], names[control]):
            continue
        pair = [treated, control]
        cells = np.array([events[pair], totals[pair] - events[pair]])
        cells += 0.5 * (cells.min() == 0)
        tables = cells, cells + np.eye(2)[::-1] * lost[pair], cells + np.eye(2) * lost[pair]
        seen, low, high = (np.log(x[0, 0] * x[1, 1] / (x[0, 1] * x[1, 0])) for x in tables)
        se = np.sqrt((1 / cells).sum())
        if max(high - seen, seen - low) > _REACH * se or (low * high < 0 and abs(seen) > se / 2):
            lowest, highest = (rounded(np.exp(x), 2) for x in (low, high))
            found.append(ExtremeCases(pair=pair, lowest=lowest, highest=highest))
    return tuple(found)
