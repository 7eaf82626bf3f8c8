"""Coding each row's trial or centre, and telling the one from the other."""

import numpy as np

from ...arrays import Codes, Floats, Mask
from ..limits import MAX_GROUPS
from ..spec import Groups, Study
from .cells import mentions, named_columns
from .columns import ABSENT, Column, Levels, Reading

ONE_GROUP = "all"

_CENTRE = r"(site|cent(er|re|ro)|zentrum|hosp(ital)?|h[oô]pital|[ck]lini(c|k|que))s?(id|no|nr|num)?"
_TRIAL = r"(trial|study|studie|[ée]tude|essai|estudio|ensayo|studio|estudo)s?(id|no|nr|num)?"
_MANY_CENTRES, _SMALL_CENTRE = 20, 100


def code_groups(reading: Reading, groups: Groups | None) -> Levels | None:
    if groups is None:
        return Levels((ONE_GROUP,), np.zeros(len(reading.table.frame), np.intp))
    column = reading.column(groups.column)
    levels = column.levels(MAX_GROUPS, missing=frozenset({""})) if column else None
    if column and levels:
        column.complain("the group is missing", levels.codes == ABSENT)
    second = reading.column(groups.split_by) if groups.split_by else None
    parts = second.levels(MAX_GROUPS) if second else None
    return _split(levels, parts) if levels and parts and levels.codes.min() >= 0 else levels


def _split(trials: Levels, parts: Levels) -> Levels:
    """Trials of one name told apart, as "Orchard (2011)" and "Orchard (2016)"."""
    pairs, codes = np.unique(
        np.column_stack([trials.codes, parts.codes]), axis=0, return_inverse=True
    )
    is_shared = np.bincount(pairs[:, 0]) > 1
    names = tuple(
        trials.names[trial] + (f" ({parts.names[part]})" if is_shared[trial] and part >= 0 else "")
        for trial, part in pairs
    )
    return Levels(names, codes.ravel())


def says_centre(column: Column) -> bool:
    return mentions(column, _CENTRE)


def says_trial(column: Column) -> bool:
    return mentions(column, _TRIAL) and not says_centre(column)


def with_intercepts(reading: Reading, study: Study, groups: Levels, patients: Floats) -> Study:
    """The study with its groups settled as trials or as centres, where it does not say which."""
    if study.groups is None or study.groups.intercepts:
        return study
    column = named_columns(reading, [study.groups.column])[0]
    sizes = np.bincount(groups.codes, patients)
    sizes = sizes[sizes > 0]
    are_small = len(sizes) >= _MANY_CENTRES and np.median(sizes) < _SMALL_CENTRE
    are_centres = not (study.dose or study.outcome.is_aggregate) and (
        says_centre(column) or (are_small and not says_trial(column))
    )
    if are_centres:
        reading.notes.append(
            f"{column.name!r} was read as centres of one trial, whose intercepts are pooled. "
            'For separate trials, write `intercepts = "independent"` under [groups].'
        )
    elif not study.dose:
        reading.notes.append(
            f"{column.name!r} was read as separate trials, with independent intercepts. "
            'For centres of one trial, write `intercepts = "pooled"` under [groups].'
        )
    settled = study.groups.model_copy(
        update={"intercepts": "pooled" if are_centres else "independent"}
    )
    return study.model_copy(update={"groups": settled})


def linked(groups: Codes, given: Mask, reached: Mask) -> Mask:
    """The treatments that a chain of trials joins to the rows `reached`.

    `given` is rows by treatments.
    """
    while True:
        found = given[reached].any(axis=0)
        further = reached | np.isin(groups, groups[given[:, found].any(axis=1)])
        if (further == reached).all():
            return np.asarray(found)
        reached = further
