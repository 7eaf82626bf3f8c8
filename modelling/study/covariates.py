"""Settling each covariate's kind and levels from the trial's data."""

import re

import numpy as np
import pandas as pd

from .arms import resolve_labels
from .columns import ABSENT, Column, Levels
from .limits import MAX_LEVELS
from .names import counted, level_key, natural, quoted, spell
from .numbers import as_number
from .spec import NOT_RECORDED, Covariate
from .trial import Floats


def holds_numbers(column: Column) -> bool:
    """Whether it is mostly numbers, of more than two values, that are not just labelled codes."""
    parsed = column.parsed
    numbers = parsed.values[~np.isnan(parsed.values)]
    distinct = np.unique(numbers)
    if len(distinct) <= 2 or len(numbers) <= parsed.text.sum():
        return False
    is_factor = isinstance(column.cells.dtype, pd.CategoricalDtype)
    return not is_factor and not all(spell(float(v)) in column.value_labels for v in distinct)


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
        return covariate, _code_numbers(column, patients)
    covariate, values = _code_category(column, covariate, patients)
    if was_guessed and _unlike_a_category(covariate.levels, patients.sum()):
        column.complain(
            f"{quoted(covariate.levels, most=3)} look like measurements, dates or ids. Keep units "
            'out of the cells, or set kind = "category" if that is meant'
        )
    return covariate, values


def _unlike_a_category(levels: tuple[str, ...], patients: float) -> bool:
    with_digits = sum(bool(re.match(r"\W{0,2}\d", level)) for level in levels)
    return len(levels) > 10 and (2 * with_digits > len(levels) or 2 * len(levels) > patients)


def _code_numbers(column: Column, patients: Floats) -> Floats:
    problems, notes = column.reading.problems, column.reading.notes
    before = len(problems)
    values = column.numbers() + 0.0
    absent = np.isnan(values)
    distinct = np.unique(values[~absent])
    if len(distinct) < 2 and len(problems) == before:
        _complain_constant(column, len(distinct))
    if absent.any():
        notes.append(
            f"{column.name!r} is missing for {counted(patients[absent].sum(), 'patient')}, "
            "kept by using the mean and a term for being missing."
        )
    if labels := column.value_labels:
        used = [labels[code] for code in map(spell, distinct.tolist()) if code in labels]
        if 0 < len(used) < len(distinct):
            notes.append(f"In {column.name!r}, the codes for {quoted(used)} count as numbers.")
    return values


def _code_category(
    column: Column, covariate: Covariate, patients: Floats
) -> tuple[Covariate, Floats]:
    levels = read_levels(column, covariate)
    if levels is None:
        return covariate, np.zeros(len(patients))
    if covariate.kind == "ordinal" and not covariate.levels:
        levels = levels.ordered(_own_order(column, levels.names))
    names, absent = levels.names, levels.codes == ABSENT
    used = np.unique(levels.codes)
    if len(used) < 2 and used.min(initial=0) >= ABSENT:
        _complain_constant(column, int(not absent.any()))
    if unused := [name for code, name in enumerate(names) if code not in used]:
        column.reading.notes.append(
            f"No patient has {column.name!r} of {quoted(unused)}: there the prior alone speaks."
        )
    if absent.any():
        names += (NOT_RECORDED,)
        column.reading.notes.append(
            f"{column.name!r} is missing for {counted(patients[absent].sum(), 'patient')}, "
            f"kept as the level {NOT_RECORDED!r}."
        )
    labels = resolve_labels(column, f"covariates.{column.name}.labels", covariate.labels, names)
    resolved = covariate.model_copy(update={"levels": names, "labels": labels})
    return resolved, np.where(absent, len(names) - 1, levels.codes).astype(float)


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
