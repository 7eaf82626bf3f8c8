"""Coding patients to score, in the same way as the trial's own."""

from collections import Counter
from collections.abc import Collection, Mapping
from difflib import get_close_matches

import numpy as np

from ...spreadsheets import defused
from ..checks.values import check_positive
from ..names import column_key
from ..reading.table import Table
from ..spec import NOT_RECORDED, Study
from ..trial import Rows
from .columns import ABSENT, Column, Reading
from .covariates import as_declared, read_levels

_WITH_UNIT = ("{} ({})", "{} [{}]", "{}, {}", "{} {}", "{}({})")


def headings(study: Study) -> dict[str, list[str]]:
    """What may head each covariate's column: its label or name, with or without its unit.

    The fullest comes first. One that could stand for another covariate is left out.
    """
    offered = {}
    for name, covariate in study.covariates.items():
        titles = [study.covariate_label(name), name]
        forms = _WITH_UNIT if covariate.unit else ()
        spellings = [form.format(title, covariate.unit) for title in titles for form in forms]
        spellings += titles
        offered[name] = dict.fromkeys([*spellings, *(str(defused(each)) for each in spellings)])
    claims = Counter(key for each in offered.values() for key in set(map(column_key, each)))
    return {
        name: [each for each in spellings if each == name or claims[column_key(each)] == 1]
        for name, spellings in offered.items()
    }


def code_patients(
    study: Study,
    table: Table,
    may_be_missing: Collection[str],
    allowed: Mapping[str, tuple[float, float]] | None = None,
) -> Rows:
    """Code a row per patient for a resolved study, or raise one error listing every problem.

    A value may be missing only where the trial taught the model what that means: in the numeric
    covariates `may_be_missing`, and in categories that have a level for it. `allowed` gives the
    lowest and highest value of numbers.
    """
    reading = Reading(table)
    values = {}
    for name, accepted in headings(study).items():
        if not (found := _find_column(reading, name, accepted)):
            continue
        covariate = study.covariates[name]
        column = as_declared(found, covariate)
        if covariate.is_numeric:
            values[name] = numbers = column.numbers(required=name not in may_be_missing)
            if allowed:
                low, high = allowed[name]
                problem = f"a value must be from {low:g} to {high:g} {covariate.unit or ''}"
                column.complain(problem.strip(), (numbers < low) | (numbers > high), quote=True)
            elif covariate.transform == "log":
                check_positive(column, numbers)
        elif levels := read_levels(column, covariate):
            absent = levels.codes == ABSENT
            column.complain("a value is missing", absent & (NOT_RECORDED not in covariate.levels))
            values[name] = np.where(absent, len(levels.names), levels.codes).astype(float)
    reading.finish()
    return Rows.of(len(table.frame), values)


def _find_column(reading: Reading, name: str, accepted: list[str]) -> Column | None:
    """The column under the covariate's own name, or else under one of its other headings."""
    table = reading.table
    if table.find(name) or column_key(accepted[0]) == column_key(name):
        return reading.column(name)
    found = list(dict.fromkeys(column for each in accepted for column in table.find(each)))
    if len(found) == 1:
        return reading.column(found[0])
    if found:
        reading.problems.append(f"{found[0]!r} and {found[1]!r} both stand for {name!r}; keep one")
        return None
    present = list(table.frame.columns)
    near = [match for each in (name, accepted[0]) for match in get_close_matches(each, present, 1)]
    hint = f"; the nearest is {near[0]!r}" if near else ""
    reading.problems.append(f"no column is headed {accepted[0]!r} or {name!r}{hint}")
    return None
