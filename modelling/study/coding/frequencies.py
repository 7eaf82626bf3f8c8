"""Rows that each stand for several alike patients."""

from dataclasses import replace
from math import prod

import numpy as np

from ...arrays import Floats
from ..limits import MAX_ROWS
from ..problems import setting
from ..spec import Study
from ..trial import Trial
from .cells import (
    cell_codes,
    count_of,
    every_column,
    is_called,
    is_unique,
    named_columns,
    used_columns,
)
from .columns import Reading

_FREQUENCY = (
    r"n|counts?|freq\w*|f?weights?|wt|number|num|cases|total|anzahl|häufigkeit|effectifs?|nombre"
    r"|frecuencia|aantal|antal|((n|no|num|number)( of)? )?(patients|subjects|pts)"
)
_MOST_COMBINATIONS = 5_000


def read_frequencies(reading: Reading, name: str) -> Floats:
    """How many patients each row stands for."""
    column = reading.column(name)
    if column is None:
        return np.ones(len(reading.table.frame))
    counts = np.nan_to_num(column.numbers(required=True, whole=True), nan=1.0)
    if counts.sum() > MAX_ROWS:
        column.complain(
            f"it adds up to {counts.sum():,.0f} patients; the limit is {MAX_ROWS:,}. "
            "Give events and a `total` on each row instead"
        )
    reading.notes.append(f"Each row stands for as many patients as {column.name!r} says.")
    return counts


def as_patients(trial: Trial) -> Trial:
    """A row for each patient, from rows that are weighted by their frequency."""
    weight = trial.response.weight
    response, *further = (x.weighted(np.ones(len(x))) for x in (trial.response, *trial.further))
    each = replace(trial, response=response, further=tuple(further))
    return each.take(np.repeat(np.arange(len(weight)), weight.astype(np.intp)))


def check_no_frequencies(reading: Reading, study: Study) -> None:
    """Complain if rows taken as patients list each combination once, beside a count."""
    rows = len(reading.table.frame)
    if study.id is not None or not 4 <= rows <= _MOST_COMBINATIONS:
        return
    columns = every_column(reading)
    codes = {column.name: cell_codes(column) for column in columns}
    classes = {name: each for name, each in codes.items() if 2 * count_of(each) <= rows}
    roles = [name for name in used_columns(study) if name not in study.covariates]
    needed = {column.name for column in named_columns(reading, roles)}
    for column in sorted(columns, key=lambda column: not is_called(column, _FREQUENCY)):
        others = [each for name, each in classes.items() if name != column.name]
        if column.name in needed or not others or not needed <= classes.keys():
            continue
        counts = column.parsed.values
        if not ((counts >= 0) & (counts == counts.round())).all() or counts.max() < 3:
            continue
        filled = rows / prod(max(count_of(each), 1) for each in others)
        if is_called(column, _FREQUENCY):
            is_table = filled >= 0.25 and (rows >= 12 or filled >= 0.75)
        else:
            is_serial = is_unique(codes[column.name]) and np.ptp(counts) == rows - 1
            is_table = filled >= 0.75 and not is_serial
        if is_table and is_unique(*others):
            column.complain(
                "each combination of the other columns has one row, so this looks like a count of "
                f"alike patients. If so, add `{setting('frequency', column.name)}` under [outcome]. "
                "If each row is one patient, add `id = false` at the top of the study file"
            )
            return
