"""Comparing a table's rows with each other, whatever their columns hold."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...arrays import Codes
from ..names import MISSING
from ..spec import Study
from .columns import ABSENT, Column, Reading


def used_columns(study: Study) -> list[str]:
    """The columns that the model reads, with those that an outcome takes in."""
    outcomes = (study.outcome, *study.further_outcomes)
    return list(dict.fromkeys([*study.columns, *(c for o in outcomes for c in o.or_columns)]))


def every_column(reading: Reading, but: Iterable[str | None] = ()) -> list[Column]:
    """The table's columns, without those that `but` names."""
    taken = {column.name for column in named_columns(reading, but)}
    return [Column(reading, name) for name in reading.table.frame.columns if name not in taken]


def named_columns(reading: Reading, names: Iterable[str | None]) -> list[Column]:
    """Those of the columns that exist. The others are reported when they are coded."""
    found = (match for name in names if name for match in reading.table.find(name))
    return [Column(reading, name) for name in dict.fromkeys(found)]


def cell_codes(column: Column) -> Codes:
    """Numbers from 0 that are equal for equal cells, and `ABSENT` for those with no value."""
    codes, cells = column.distinct
    if pd.api.types.is_numeric_dtype(cells):
        keys = cells
    else:
        keys = cells.astype("str").str.strip().str.lower().str.removesuffix(".0")
        keys = keys.mask(keys.isin(MISSING))
    return np.asarray(pd.factorize(keys)[0][codes], np.intp)


def joined(first: Codes, *others: Codes) -> Codes:
    """Numbers from 0 that are equal for rows that agree in all of these, `ABSENT` included."""
    key = pd.factorize(first)[0]
    for codes in others:
        key = pd.factorize(key * (codes.max(initial=0) + 3) + codes + 2)[0]
    return np.asarray(key, np.intp)


def count_of(codes: Codes) -> int:
    """How many different values there are among codes that run from 0."""
    return int(codes.max(initial=ABSENT)) + 1


def is_unique(*codes: Codes) -> bool:
    """Whether no two rows agree in all of these."""
    return count_of(joined(*codes)) == len(codes[0])


def first_known(key: Codes, codes: Codes) -> Codes:
    """For each value of `key`, its first row that has a value; or its first row, if none has."""
    first = np.zeros(count_of(key), np.intp)
    for rows in (np.arange(len(key)), np.flatnonzero(codes != ABSENT)):
        first[key[rows[::-1]]] = rows[::-1]
    return first


def words_of(column: Column) -> str:
    """A column's name as lower-case words, so that "osTime" and "OS_TIME" are "os time"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+|%", spaced)).casefold()


def is_called(column: Column, pattern: str) -> bool:
    """Whether the whole of its name, or of its label, fits the pattern."""
    return any(re.fullmatch(pattern, text) for text in _descriptions(column))


def mentions(column: Column, pattern: str) -> bool:
    """Whether some words of its name, or of its label, fit the pattern."""
    return any(re.search(rf"(?<!\S)({pattern})(?!\S)", text) for text in _descriptions(column))


def _descriptions(column: Column) -> list[str]:
    label = column.reading.table.labels.get(column.name, "")
    return [words_of(column), words_of(Column(column.reading, label))]
