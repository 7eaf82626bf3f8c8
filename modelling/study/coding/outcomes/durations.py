"""Follow-up and person-time: their values, their unit, and the time that a study asks about."""

import re

import numpy as np

from ....arrays import Floats, Mask
from ...checks.suspect_values import is_code, missing_codes
from ...names import level_key, spell
from ...numbers import as_number
from ...spec import Outcome
from ..cells import mentions, named_columns
from ..columns import Column, Reading

_UNITS = {
    "minutes": r"min(ute)?s?|minuten",
    "hours": r"hours?|hrs?|stunden|heures|horas",
    "days": r"(fu|p|os|surv)?days?|tagen?|jours|d[ií]as|giorni|dagen",
    "weeks": r"(fu|p|os|surv)?weeks?|wks?|wochen|semaines|semanas",
    "months": r"(fu|p|os|surv)?months?|mos?|mths?|monaten?|mois|meses|mesi",
    "years": r"(fu|p|os|surv)?(years?|yrs?)|py|jahren?|ann[ée]es|años|anni",
}


def read_durations(column: Column, known: Mask) -> Floats:
    """The times of the rows whose outcome is `known`, and 0 for the others."""
    times = np.zeros(len(known))
    if column.cells.dtype.kind in "Mm":
        column.complain("it holds dates. Work out the time from randomisation, as a number")
        return times + 1
    times[known] = Column(column.reading.among(known), column.name).numbers()
    column.complain(
        "a time is missing. Give it, or empty the outcome's cell to leave the patient out",
        known & is_untimed(column),
    )
    column.complain("a time is negative", times < 0, quote=True)
    for code in filter(is_code, missing_codes(times[known])):
        if code > 2 * times[times < code].max(initial=0):
            column.complain(
                f"{spell(code)} looks like a code for missing. Give the time, or empty the "
                "outcome's cell to leave the patient out",
                times == code,
            )
    return times


def is_untimed(column: Column) -> Mask:
    """The rows that have no time at all."""
    return np.isnan(column.parsed.values) & ~column.parsed.text


def unit_of(column: Column) -> str | None:
    """The unit that its name or label gives, or that CDISC's AVALU or PARAM gives to AVAL."""
    units = [unit for unit, pattern in _UNITS.items() if mentions(column, pattern)]
    if not units and level_key(column.name) == "aval":
        stated = (parameter(column.reading, name) or "" for name in ("AVALU", "PARAM"))
        units = [unit for text in stated if (unit := _plural(text.rpartition("(")[2].strip(") ")))]
    return units[0] if len(set(units)) == 1 else None


def resolved_unit(column: Column, outcome: Outcome) -> str | None:
    """The study's `time_unit` in the plural, or else the column's own."""
    own = unit_of(column)
    if not outcome.time_unit:
        return own
    unit = _plural(outcome.time_unit) or outcome.time_unit
    if own and own != unit:
        column.reading.notes.append(
            f"{column.name!r} was read as {unit}, as `time_unit` says, although it seems to be in "
            f"{own}. No time was converted."
        )
    return unit


def resolved_time(reading: Reading, outcome: Outcome) -> float | None:
    """The study's `at`, as a number."""
    if outcome.at is None:
        return None
    at = as_number(outcome.at) if isinstance(outcome.at, str) else outcome.at
    if not 0 < at < np.inf:
        reading.problems.append(
            f"outcome.at: should be a number above 0 in the unit of {outcome.time!r}, "
            f"not {spell(outcome.at)!r}"
        )
    return at


def parameter(reading: Reading, name: str = "PARAM") -> str | None:
    """What a CDISC column that describes the parameter says, if every row says the same."""
    values = [column.distinct[1].dropna() for column in named_columns(reading, [name])]
    return spell(values[0].iloc[0]) if values and len(values[0]) == 1 else None


def _plural(word: str) -> str | None:
    return next((u for u, pattern in _UNITS.items() if re.fullmatch(pattern, word.lower())), None)
