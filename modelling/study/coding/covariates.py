"""Settling each covariate's kind and levels from the trial's data."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Floats, Mask
from ..checks.values import check_codes, check_far_values, check_positive, complain_of_blanks
from ..limits import MAX_LEVELS
from ..names import level_key, natural, quoted, some_patients, spell
from ..numbers import NO_NUMBER, as_number
from ..spec import NOT_RECORDED, Covariate
from .arms import resolve_labels
from .columns import ABSENT, Column, Levels


def holds_numbers(column: Column) -> bool:
    """Whether it is mostly numbers, of more than two values, that are not just labelled codes."""
    parsed = column.parsed
    numbers = parsed.values[~np.isnan(parsed.values)]
    distinct = np.unique(numbers)
    if len(distinct) <= 2 or len(numbers) <= parsed.text.sum():
        return False
    is_factor = isinstance(column.cells.dtype, pd.CategoricalDtype)
    return not is_factor and not all(spell(float(v)) in column.value_labels for v in distinct)


def as_declared(column: Column, covariate: Covariate) -> Column:
    """The column, read with the covariate's `missing` and `blank`."""
    if not covariate.missing and covariate.blank is None:
        return column
    return replace(column, missing_codes=covariate.missing or (), blank=covariate.blank)


def read_levels(column: Column, covariate: Covariate) -> Levels | None:
    """A category's levels: those listed, or else those found."""
    named = (NOT_RECORDED, *covariate.labels, *covariate.levels)
    levels = column.levels(MAX_LEVELS + 1, named, covariate.labels)
    if levels is None:
        return None
    recorded = [name for name in covariate.levels or levels.names if name != NOT_RECORDED]
    if NOT_RECORDED in levels.names:
        absent = levels.codes == levels.names.index(NOT_RECORDED)
        levels = Levels(levels.names, np.where(absent, ABSENT, levels.codes))
    if len(recorded) > MAX_LEVELS:
        column.complain(f"{len(recorded):,} different values; the limit is {MAX_LEVELS}")
    return column.restrict(levels, recorded)


def code_covariate(
    column: Column, covariate: Covariate, patients: Floats, *, moderator: bool
) -> tuple[Covariate, Floats]:
    """The covariate with its defaults filled in, and its values; `patients` is per row."""
    covariate = _tell_blank_from_missing(column, covariate)
    column = as_declared(column, covariate)
    is_listed = covariate.levels or covariate.labels
    kind = covariate.kind or ("linear" if not is_listed and holds_numbers(column) else "category")
    was_guessed = not covariate.kind and not is_listed
    label = covariate.label or column.reading.table.labels.get(column.name)
    covariate = covariate.model_copy(update={"kind": kind, "label": label})
    if moderator and covariate.is_numeric:
        column.complain(
            'a moderator must be a category: cut it into bands, or set kind = "category"'
        )
    if covariate.is_numeric:
        return covariate, _code_numbers(column, covariate, patients)
    if covariate.transform:
        column.complain('`transform` is for numbers; remove it, or set `kind = "linear"`')
    covariate, values = _code_category(column, covariate, patients)
    if was_guessed and _unlike_a_category(covariate.levels, patients.sum()):
        column.complain(
            f"{quoted(covariate.levels, most=3)} look like measurements, dates or ids. Keep units "
            'out of the cells, or set kind = "category" if that is meant'
        )
    return covariate, values


def _tell_blank_from_missing(column: Column, covariate: Covariate) -> Covariate:
    """Where a column has both empty cells and ones such as NA, only the empty ones are blank."""
    if covariate.blank is None:
        return covariate
    cells = column.distinct[1].astype("str").fillna("").str.strip().str.lower()
    marks = set(cells[cells.isin(NO_NUMBER)])
    if "" not in marks or len(marks) == 1:
        return covariate
    missing = dict.fromkeys((*(covariate.missing or ()), *sorted(marks - {"", "."})))
    return covariate.model_copy(update={"missing": tuple(missing) or covariate.missing})


def _unlike_a_category(levels: tuple[str, ...], patients: float) -> bool:
    with_digits = sum(bool(re.match(r"\W{0,2}\d", level)) for level in levels)
    return len(levels) > 10 and (2 * with_digits > len(levels) or 2 * len(levels) > patients)


def _code_numbers(column: Column, covariate: Covariate, patients: Floats) -> Floats:
    problems, notes = column.reading.problems, column.reading.notes
    before = len(problems)
    values = column.numbers() + 0.0
    absent = np.isnan(values)
    distinct = np.unique(values[~absent])
    if covariate.blank not in (None, NOT_RECORDED) and np.isnan(as_number(covariate.blank or "")):
        column.complain(f"it holds numbers, so `blank` must be one, not {covariate.blank!r}")
    if len(distinct) < 2 and len(problems) == before:
        if len(distinct) and absent.any() and covariate.blank is None and not covariate.missing:
            complain_of_blanks(column, covariate, spell(float(distinct[0])), absent)
        else:
            _complain_constant(column, len(distinct))
    measured = np.where(np.isin(values, check_codes(column, covariate, values)), np.nan, values)
    check_far_values(column, covariate, measured)
    if covariate.transform == "log":
        check_positive(column, measured)
    if absent.any():
        notes.append(
            f"{column.name!r} is missing for {some_patients(patients[absent].sum())}, "
            "kept by using the mean and a term for being missing."
        )
    labelled = np.isin(distinct, [as_number(code) for code in column.value_labels])
    if labelled.any() and not labelled.all():
        notes.append(f"In {column.name!r}, the codes that have labels count as numbers.")
    return values


def _code_category(
    column: Column, covariate: Covariate, patients: Floats
) -> tuple[Covariate, Floats]:
    levels = read_levels(column, covariate)
    if levels is None:
        return covariate, np.zeros(len(patients))
    if covariate.kind == "ordinal" and not covariate.levels:
        levels = levels.ordered(_own_order(column, levels.names))
        check_codes(column, covariate, column.parsed.values)
    names, absent = levels.names, levels.codes == ABSENT
    used = np.unique(levels.codes)
    if len(used) < 2 and used.min(initial=0) >= ABSENT:
        _complain_constant(column, int(not absent.any()))
    is_settled = (
        covariate.blank or covariate.missing is not None or NOT_RECORDED in covariate.levels
    )
    if len(used) == 2 and used[0] == ABSENT and not is_settled:
        blanks = absent & ~_says_not_recorded(column)
        complain_of_blanks(column, covariate, names[used[1]], blanks)
    if unused := [name for code, name in enumerate(names) if code not in used]:
        column.reading.notes.append(
            f"No patient has {column.name!r} of {quoted(unused)}: there the prior alone speaks."
        )
    if absent.any():
        names += (NOT_RECORDED,)
        column.reading.notes.append(
            f"{column.name!r} is missing for {some_patients(patients[absent].sum())}, "
            f"kept as the level {NOT_RECORDED!r}."
        )
    labels = resolve_labels(column, f"covariates.{column.name}.labels", covariate.labels, names)
    resolved = covariate.model_copy(update={"levels": names, "labels": labels})
    return resolved, np.where(absent, len(names) - 1, levels.codes).astype(float)


def _says_not_recorded(column: Column) -> Mask:
    codes, cells = column.distinct
    names = [column.value_labels.get(spell(cell), cell) for cell in cells]
    return np.array([level_key(name) == level_key(NOT_RECORDED) for name in names])[codes]


def _own_order(column: Column, names: tuple[str, ...]) -> list[str]:
    """The order that the file gives its levels: a factor's, its codes' or the numbers' own."""
    order: list[str] = []
    if isinstance(dtype := column.cells.dtype, pd.CategoricalDtype):
        order = [spell(level) for level in dtype.categories]
        if not dtype.ordered and order == sorted(order, key=str.casefold):
            order = []  # alphabetical is the default, not a choice
    elif column.value_labels:
        order = [column.value_labels[code] for code in natural(column.value_labels)]
    rank = {level_key(name): position for position, name in enumerate(order)}
    if all(level_key(name) in rank for name in names):
        return sorted(names, key=lambda name: rank[level_key(name)])
    if len(names) > 2 and np.isnan([as_number(name) for name in names]).any():
        column.complain(f"an ordinal needs `levels`, lowest first; it has {quoted(names)}")
    return list(names)


def _complain_constant(column: Column, values: int) -> None:
    state = "is the same for every patient" if values else "is empty"
    column.complain(f"it {state}, so it cannot be a covariate; leave it out")
