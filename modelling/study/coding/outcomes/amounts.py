"""What outcomes that are numbers share: blanks, totals, and values that could mean two things."""

from dataclasses import replace

import numpy as np

from ....arrays import Floats
from ...checks.suspect_values import MOST_LISTED, far_values, missing_codes
from ...names import spell
from ...numbers import as_number
from ...problems import levels_setting
from ...spec import Outcome, Study
from ..cells import every_column, is_called, used_columns
from ..columns import Column, Reading
from .events import blanks

_MOST_ARMS = 2_000


def read_amounts(column: Column, outcome: Outcome, *, whole: bool) -> Floats:
    """Numbers of events, with blanks read as the study says."""
    amounts = column.numbers(whole=whole)
    if outcome.blank is not None:
        if as_number(outcome.blank) != 0:
            column.complain("where events are counted, a blank can only mean none: `blank = 0`")
        uncoded = np.isnan(replace(column, missing_codes=()).parsed.values)
        amounts[blanks(column, np.isnan(amounts) & uncoded)] = 0
    return amounts


def read_totals(reading: Reading, outcome: Outcome, values: Floats) -> Floats:
    """Each row's patients: 1 unless the study names a `total`."""
    total = reading.column(outcome.total) if outcome.total else None
    return total.numbers(required=~np.isnan(values), whole=True) if total else np.ones(len(values))


def holds_text(column: Column) -> bool:
    """Whether most of its values are words, as opposed to a few among numbers."""
    return bool(column.parsed.text.sum() > np.count_nonzero(~np.isnan(column.parsed.values)))


def missing_line(outcome: Outcome, values: list[float]) -> str:
    """The line that adds these values to the outcome's codes for missing."""
    return levels_setting("missing", (*(outcome.missing or ()), *map(spell, values)))


def check_suspect_values(column: Column, outcome: Outcome, values: Floats) -> None:
    """Complain of codes for missing and of far values, unless the study vouches for every value."""
    if outcome.missing == ():
        return
    if_real = "If they are real, " + (
        "empty the cells that hold codes and write" if outcome.missing else "put"
    )
    if codes := missing_codes(values, column.value_labels):
        column.complain(
            f"{' and '.join(map(spell, codes))} could be {'codes' if len(codes) > 1 else 'a code'} "
            f"for missing. If so, put `{missing_line(outcome, codes)}` under [outcome]. "
            f"{if_real} `missing = []`",
            np.isin(values, codes),
        )
    elif far := far_values(values):
        rows = np.isin(values, far)
        drop = f", or put `{missing_line(outcome, far)}` under [outcome] to leave them out"
        column.complain(
            f"some values lie far from all the rest ({np.nanmin(values[~rows]):g} to "
            f"{np.nanmax(values[~rows]):g}) and would dominate the fit. Correct any that are "
            f"mistyped or in another unit{drop if len(far) <= MOST_LISTED else ''}. "
            f"{if_real} `missing = []`",
            rows,
            quote=True,
        )


def summary_column(reading: Reading, study: Study, pattern: str) -> Column | None:
    """An unused column of such a name, which hints that rows taken as patients are arms."""
    if study.id is False or len(reading.table.frame) > _MOST_ARMS:
        return None
    named = (c for c in every_column(reading, but=used_columns(study)) if is_called(c, pattern))
    return next((column for column in named if np.mean(column.parsed.values > 0) > 0.5), None)
