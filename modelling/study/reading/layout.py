"""Finding the table in a sheet or a text file, among titles, gaps and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from ..names import column_key
from .table import Mark, Table

SAMPLE_ROWS = 100
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_FRACTION = re.compile(r"-?(?![1-9]\d{0,2}[.,]\d{3}$)\d+([.,])\d+")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def matches(names: Sequence[object], expect: Sequence[str]) -> int:
    return len(set(map(column_key, names)) & set(map(column_key, expect)))


def find_header(rows: Sequence[Sequence[str]], expect: Sequence[str]) -> int:
    """The row with most of the expected names, or else the first that spans the table."""
    filled = [[cell for cell in map(str.strip, row) if cell] for row in rows]
    keys, key_of = set(map(column_key, expect)), cache(column_key)
    found = [len(keys.intersection(map(key_of, row))) if keys else 0 for row in filled]
    candidates = [i for i, count in enumerate(found) if count == max(found)]
    words = {i: sum(not _NUMBER.fullmatch(cell) for cell in filled[i]) for i in candidates}
    widest, wordiest = max(len(filled[i]) for i in candidates), max(words.values())
    return next(
        i
        for i in candidates
        if len(filled[i]) == widest or (words[i] == wordiest and 2 * len(filled[i]) > widest)
    )


def find_marks(rows: Sequence[Sequence[object]], *, point_by_default: bool) -> dict[str, Mark]:
    """What "." and "," mean, judged by text such as 2,5 where neither can mark thousands."""
    texts = (cell.strip() for row in rows for cell in row if isinstance(cell, str))
    seen = {found[1] for text in texts if (found := _FRACTION.fullmatch(text))}
    if len(seen) == 1:
        return {mark: "decimal" if mark in seen else "thousands" for mark in ".,"}
    return {".": "decimal"} if point_by_default else {}


def trim(table: Table) -> Table:
    """Drop empty rows, unnamed empty columns, and footnotes and a total below the data."""
    frame = table.frame
    filled = np.zeros(len(frame), np.intp)
    used = []
    for position, (name, cells) in enumerate(frame.items()):
        has_text = ((cells != "") & ~cells.str.isspace()).to_numpy(bool)
        filled += has_text
        if str(name).strip() or has_text.any():
            used.append(position)
    table = replace(table, frame=frame.iloc[:, used])
    rows = np.flatnonzero(filled)
    end = len(rows)
    # A footnote is a lone cell of words, set off from the data by an empty row.
    for position in range(end - 1, max(end - SAMPLE_ROWS, 0), -1):
        row = rows[position]
        if len(used) < 2 or filled[row] > 1 or " " not in _first_cell(frame, row):
            break
        if rows[position - 1] < row - 1:
            end = position
    if end > 1 and len(used) > 1 and _is_total(table.frame, rows[end - 1]):
        end -= 1
    if end < len(rows):
        first = f"{table.place} {table.lines[rows[end]]}"
        note = f"A total or footnote, from {first} on, was not read."
        table = replace(table, notes=(*table.notes, note))
        filled[rows[end:]] = 0
    return table if filled.all() else table.take(filled > 0)


def _is_total(frame: pd.DataFrame, row: int) -> bool:
    """Whether it says Total, as no other row does, beside nothing but numbers."""
    (column, word), *rest = ((i, c) for i, c in enumerate(frame.iloc[row]) if c.strip())
    return bool(
        _TOTAL.fullmatch(word.strip())
        and all(_NUMBER.fullmatch(cell.strip()) for _, cell in rest)
        and (frame.iloc[:, column] == word).sum() == 1
    )


def _first_cell(frame: pd.DataFrame, row: int) -> str:
    return str(next(cell.strip() for cell in frame.iloc[row] if cell.strip()))
