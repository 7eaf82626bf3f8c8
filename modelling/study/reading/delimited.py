"""CSV and TSV files, read as text so that nothing is changed on the way in."""

import csv
import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from bs4.dammit import UnicodeDammit
from pyarrow import csv as arrow_csv

from ...errors import EffectLensError
from ..problems import places
from .layout import SAMPLE_ROWS, find_header, find_marks, matches, trim
from .spaced import single_spaced, with_row_names_headed
from .table import Table, check_size
from .unpacking import Content, plain_bytes

SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 2**20


def read_delimited(file: Content, source: str, expect: Sequence[str]) -> Table:
    text = UnicodeDammit(
        plain_bytes(file, source), user_encodings=["utf-8", "cp1252"]
    ).unicode_markup
    if not text or text.isspace() or "\0" in text:
        raise EffectLensError(f"{source} is blank, or is not text. Save it as CSV UTF-8.")
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n\x1a") + "\n"
    text = with_row_names_headed(text, _first_lines(text))
    separator = _find_separator(text[:_SAMPLE_CHARACTERS], expect)
    if separator == " ":
        text = single_spaced(text, _first_lines(text))
    rows = _sample_rows(text[:_SAMPLE_CHARACTERS], separator)
    header = find_header(rows, expect)
    width = len(rows[header])
    line_count = text.count("\n")
    check_size(source, line_count - header - 1, width)

    content = text.encode()
    del text
    frame, ragged = _parse(content, separator, width)
    lines = np.arange(1, len(frame) + 1)
    if len(frame) < line_count:
        breaks = sum(cells.str.count("\n").to_numpy(np.intp) for _, cells in frame.items())
        lines += np.cumsum(breaks) - breaks
        if lines[-1] + np.asarray(breaks)[-1] > line_count:
            raise EffectLensError(f"{source}, line {lines[-1]}: a quotation mark is never closed.")
    ragged = {int(lines[row]): cells for row, cells in ragged.items() if row > header}
    if overlong := [line for line, cells in ragged.items() if "".join(cells[width:]).strip()]:
        raise EffectLensError(
            f"{source}, {places('line', overlong[:5], len(overlong))}: more cells than the "
            f"{width} named on line {lines[header]}. Put quotes around any cell with {separator!r}."
        )
    body = frame.iloc[header + 1 :].set_axis(rows[header], axis=1)
    marks = find_marks(rows[header + 1 :], point_by_default=separator != ";")
    table = Table(body, lines[header + 1 :], source, place="line", marks=marks)
    named = len(np.trim_zeros([len(name.strip()) for name in rows[header]], "b"))
    if short := [line for line, cells in ragged.items() if 1 < len(cells) < named]:
        if separator == " ":
            raise EffectLensError(
                f"{source}, {places('line', short[:5], len(short))}: fewer cells than the {named} "
                "named, and spaces do not show which is empty. Write NA there, or save it as CSV."
            )
        note = f"Too few cells on {places('line', short[:5], len(short))}: the last count as empty."
        table = replace(table, notes=(note,))
    return trim(table)


def _first_lines(text: str) -> list[str]:
    return list(islice(io.StringIO(text[:_SAMPLE_CHARACTERS]), SAMPLE_ROWS))


def _find_separator(sample: str, expect: Sequence[str]) -> str:
    """The one that does best. Spaces are also found within cells, so they must clearly beat it."""
    fits = {each: _fit(_sample_rows(sample, each), expect) for each in SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    lines = _first_lines(sample)
    rows = [row for row in _sample_rows(single_spaced("".join(lines), lines), " ") if row] or [[]]
    names, alike, _ = _fit(rows, expect)
    headings = "".join(rows[find_header(rows, expect)])
    is_table = alike > max(1, len(rows) / 2) and set(SEPARATORS).isdisjoint(headings)
    return " " if is_table and (names, alike) > fits[best][:2] else best


def _sample_rows(text: str, separator: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text), delimiter=separator), SAMPLE_ROWS))


def _fit(rows: list[list[str]], expect: Sequence[str]) -> tuple[int, int, int]:
    """How well a separator does: the names it finds, then the rows it splits like the header."""
    header = find_header(rows, expect)
    width = len(rows[header])
    alike = sum(len(row) == width for row in rows[header:]) if width > 1 else 0
    return matches(rows[header], expect), alike, width


def _parse(content: bytes, separator: str, width: int) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """Every record, cut or padded to `width`, and those of another width by position."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = _sample_rows(row.text, separator)[0]
        return "skip"

    names = [str(position) for position in range(width)]
    frame: pd.DataFrame = arrow_csv.read_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    if ragged:
        frame.index = pd.Index(np.delete(np.arange(len(frame) + len(ragged)), list(ragged)))
        padded = [(cells + [""] * width)[:width] for cells in ragged.values()]
        frame = pd.concat([frame, pd.DataFrame(padded, list(ragged), names, "str")]).sort_index()
    return frame, ragged
