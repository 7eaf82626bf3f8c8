"""Naming the kind of outcome that a column's values suit, with the lines to write."""

import numpy as np

from ...checks.follow_up import is_named_follow_up, named_follow_up
from ...limits import MAX_LEVELS, MAX_OUTCOME_LEVELS
from ...problems import levels_setting, setting
from ...spec import Kind
from ..columns import Column, Reading
from ..level_order import guess_order

_SHORT_SCALE = 12


def other_kinds(column: Column, given: Kind) -> str:
    """A sentence for each kind but the `given` one that the column could be, the likeliest first."""
    quiet = Column(Reading(column.reading.table), column.name, column.missing_codes)
    offers = [
        f"If it {meaning}, write `{setting('kind', kind)}`{more} under [outcome]"
        for kind, meaning, more in _suited(quiet)
        if kind != given
    ]
    return ". ".join(offers) or "Check that it is the right column"


def _suited(column: Column) -> list[tuple[Kind, str, str]]:
    """Each kind, what the column would then be, and the other lines that it needs."""
    levels = column.levels(MAX_LEVELS)
    count = len(levels.names) if levels else MAX_LEVELS
    values = column.parsed.values[~np.isnan(column.parsed.values)]
    is_numeric = len(values) > column.parsed.text.sum()
    is_whole = is_numeric and not ((values < 0) | (values > np.floor(values))).any()
    follow_up = named_follow_up(column.reading, but=[column.name])
    time = f"`{setting('time', follow_up.name)}`" if follow_up else "its follow-up as `time`"

    suited: list[tuple[Kind, str, str]] = []
    if count <= 2:
        suited.append(("binary", "says whether an event happened", ""))
    if count <= _SHORT_SCALE and follow_up:
        rivals = ", naming the `event` and any `competing` values," if count > 2 else ""
        suited.append(("time", "says how follow-up ended", f" and {time}{rivals}"))
    if count > _SHORT_SCALE and is_numeric and is_named_follow_up(column):
        lines = f" and `{setting('time', column.name)}`, with how it ended as the outcome's column,"
        suited.append(("time", "is the time until an event or censoring", lines))
    if levels and 2 < count <= (_SHORT_SCALE if is_numeric else MAX_OUTCOME_LEVELS):
        order = levels_setting("levels", guess_order(column, levels.names))
        suited.append(("ordinal", "is a scale", f" and `{order}`, in order,"))
    if is_numeric and count > 2:
        suited.append(("continuous", "is a measurement", ""))
    if is_whole and count > 2:
        suited.append(("count", "counts a patient's events", f" and {time}" if follow_up else ""))
    return suited
