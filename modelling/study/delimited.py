"""CSV and TSV files, read as text so that nothing is changed on the way in."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from ..errors import EffectLensError
from .layout import SAMPLE_ROWS, find_header, matches, trim
from .problems import places
from .table import Table, check_size

SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 2**20


def read_delimited(path: Path, source: str, expect: Sequence[str]) -> Table:
    text = str(from_bytes(path.read_bytes(), cp_isolation=["utf8", "utf16", "cp1252"]).best() or "")
    if not text.strip() or "\0" in text:
        raise EffectLensError(f"{source} is empty, or is not text. Save it as CSV UTF-8.")
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n\x1a") + "\n"
    sample = text[:_SAMPLE_CHARACTERS]
    separator = max(SEPARATORS, key=lambda s: _fit(_sample_rows(sample, s), expect))
    rows = _sample_rows(sample, separator)
    header = find_header(rows, expect)
    width = len(rows[header])
    line_count = text.count("\n")
    check_size(source, line_count - header - 1, width)

    content = text.encode()
    del text
    frame, overlong = _parse(content, separator, width)
    lines = np.arange(1, len(frame) + 1)
    if len(frame) < line_count:
        breaks = sum(cells.str.count("\n").to_numpy(np.intp) for _, cells in frame.items())
        lines += np.cumsum(breaks) - breaks
        if lines[-1] + np.asarray(breaks)[-1] > line_count:
            raise EffectLensError(f"{source}, line {lines[-1]}: a quotation mark is never closed.")
    if overlong := [int(lines[row]) for row in overlong if row > header]:
        raise EffectLensError(
            f"{source}, {places('line', overlong[:5], len(overlong))}: more cells than the "
            f"{width} named on line {lines[header]}. Put quotes around any cell with {separator!r}."
        )
    body = frame.iloc[header + 1 :].set_axis(rows[header], axis=1)
    decimal = _decimal_mark(rows[header + 1 :], separator)
    return trim(Table(body, lines[header + 1 :], source, place="line", decimal=decimal))


def _sample_rows(text: str, separator: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text), delimiter=separator), SAMPLE_ROWS))


def _fit(rows: list[list[str]], expect: Sequence[str]) -> tuple[int, int, int]:
    """How well a separator does: the names it finds, then the rows it splits like the header."""
    header = find_header(rows, expect)
    width = len(rows[header])
    alike = sum(len(row) == width for row in rows[header:]) if width > 1 else 0
    return matches(rows[header], expect), alike, width


def _parse(content: bytes, separator: str, width: int) -> tuple[pd.DataFrame, list[int]]:
    """Every record, cut or padded to `width`, and the positions of those that lost text."""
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
    return frame, [row for row, cells in ragged.items() if "".join(cells[width:]).strip()]


def _decimal_mark(rows: list[list[str]], separator: str) -> Literal[".", ","] | None:
    """The mark in cells such as 2,5 that cannot be a thousands separator."""
    plain = re.compile(r"-?(?![1-9]\d{0,2}[.,]\d{3}$)\d+([.,])\d+")
    marks = {found[1] for row in rows for cell in row if (found := plain.fullmatch(cell.strip()))}
    if marks == {","}:
        return ","
    return "." if marks == {"."} or (not marks and separator == ",") else None
