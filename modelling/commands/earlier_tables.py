"""Recognising an earlier result of `exposure`, which looks like any table of patients."""

import csv
import json
from collections.abc import Callable
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING

from ..outputs import Kind
from .printing import Format, formatted

if TYPE_CHECKING:
    import pandas as pd


def exposures_like(table: pd.DataFrame) -> Kind:
    """Files with the headings of `table`, which hold nothing that it lacks but other sums."""
    sums = len(table.attrs["columns"])

    def carried(rows: list[list[str]]) -> set[tuple[str, ...]]:
        return {tuple(row[: len(row) - sums]) for row in rows}

    def recognises(path: Path) -> bool:
        for form, split in _SPLITTERS.items():
            with suppress(ValueError, TypeError, AttributeError, csv.Error):  # not of this form
                headings, *old = split(path.read_text(encoding="utf-8"))
                wanted, *new = split("".join(formatted([table], form)))
                if headings == wanted:
                    return carried(old) <= carried(new)
        return False

    return Kind("an earlier table of these patients' exposures", recognises)


def _json_rows(text: str) -> list[list[str]]:
    records = json.loads(text)
    headings = list(dict.fromkeys(name for record in records for name in record))
    return [headings, *(list(map(repr, record.values())) for record in records)]


_SPLITTERS: dict[Format, Callable[[str], list[list[str]]]] = {
    "json": _json_rows,
    "csv": lambda text: list(csv.reader(StringIO(text))),
    "table": lambda text: [line.split() for line in text.splitlines()],
}
"""For each form of output, its text as rows of cells, headings first."""
