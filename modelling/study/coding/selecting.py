"""Choosing the rows that a study asks for, and naming the trial on each."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...arrays import Mask
from ...errors import unknown
from ..names import level_key, natural, quoted, some_patients, spell
from ..spec import Study
from .cells import cell_codes, every_column, named_columns
from .columns import ABSENT, Column, Reading

_DITTO = frozenset({'"', "''", "„", "»", "〃", "-", "--", "ditto", "dito", "dto", "idem", "ibid"})


def selected(reading: Reading, where: Mapping[str, str | tuple[str, ...]]) -> Reading:
    """The rows that `where` allows."""
    if not where:
        return reading
    before = len(reading.problems)
    keep = np.ones(len(reading.table.frame), bool)
    for name, wanted in where.items():
        if column := reading.column(name):
            keep &= _matching(column, (wanted,) if isinstance(wanted, str) else wanted)
    if len(reading.problems) == before and not keep.any():
        reading.problems.append("where: no row meets all of its conditions")
    if len(reading.problems) > before:
        reading.finish()
    if not keep.all():
        rows = some_patients((~keep).sum()).replace("patient", "row")
        reading.notes.append(f"Left out by `where`, on {quoted(where)}: {rows}.")
    return reading.among(keep)


def _matching(column: Column, wanted: tuple[str, ...]) -> Mask:
    """The rows whose code or label is among those wanted."""
    codes, cells = column.distinct
    spelled = [spell(cell) for cell in cells.astype(object).fillna("")]
    labels = [column.value_labels.get(code, code) for code in spelled]
    keys = np.array([[level_key(name) for name in names] for names in (spelled, labels)])
    found = np.zeros(len(cells), bool)
    for value in wanted:
        by_code, by_label = keys == level_key(value)
        matches = by_label if by_label.any() else by_code
        if not matches.any():
            reason = unknown("value", value, natural(filter(None, labels[:50])))
            column.reading.problems.append(f"where.{column.name}: {reason}")
        found |= matches
    return np.asarray(found[codes])


def _is_ditto(column: Column) -> Mask:
    codes, cells = column.distinct
    return np.array([level_key(cell) in _DITTO for cell in cells], bool)[codes]


def _is_blank(column: Column) -> Mask:
    return np.asarray((cell_codes(column) == ABSENT) | _is_ditto(column))


def filled_down(reading: Reading, study: Study) -> Reading:
    """Where each trial is named on its first row only, with its other rows named too."""
    if study.groups:
        names = named_columns(reading, [study.groups.column])
    else:
        names = every_column(reading)[:1] if study.outcome.is_aggregate else []
    if not names:
        return reading
    # Unless the column names trials, a dash may be a value, as in + or -.
    is_named = ~_is_blank(names[0]) if study.groups else cell_codes(names[0]) != ABSENT
    starts = np.flatnonzero(is_named)
    lengths = np.diff(starts, append=len(is_named))
    # A name that is missing here and there leaves most names with no blank row below.
    is_marked = _is_ditto(names[0])[~is_named].any()
    if not is_named[0] or (2 * (lengths > 1).sum() <= len(starts) and not is_marked):
        return reading
    if not is_marked and (np.diff(cell_codes(names[0])[starts])[lengths[:-1] == 1] == 0).any():
        return reading
    outcome, doses = study.outcome, study.dose.names if study.dose else ()
    per_arm = [outcome.column, outcome.total, outcome.se, outcome.sd, outcome.time, *doses]
    frame = reading.table.frame.copy()
    for column in every_column(reading, but=per_arm):
        if _is_blank(column)[~is_named].all():
            frame[column.name] = column.cells.iloc[np.repeat(starts, lengths)].array
    mark = "a ditto mark" if is_marked else "a blank"
    reading.notes.append(f"In {names[0].name!r}, {mark} was read as the name above it.")
    return replace(reading, table=replace(reading.table, frame=frame))
