"""A file's cells, before anything is known of what they mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import EffectLensError
from ..limits import MAX_COLUMNS, MAX_ROWS
from ..names import column_key, spell
from .unpacking import check_bytes

type Mark = Literal["decimal", "thousands"]


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    """Text as typed where the file is text; otherwise the file's own types, and codes."""
    lines: NDArray[np.intp]
    """Each row's line or row number in the file."""
    source: str
    labels: Mapping[str, str] = field(default_factory=dict)
    """Variable labels, by column."""
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By column, the label of each code; the codes are spelled as levels."""
    place: Literal["line", "row"] = "row"
    marks: Mapping[str, Mark] = field(default_factory=lambda: {".": "decimal"})
    """What the file shows "." and "," to mean in text such as 1,234, where it shows anything."""
    repeated: frozenset[str] = frozenset()
    """Names that head several columns. In the frame, later ones are numbered."""
    notes: tuple[str, ...] = ()
    """What the reader skipped or chose."""

    def find(self, name: str) -> list[str]:
        """The column of this name, or else those that differ only in case and spacing."""
        if name in self.frame.columns:
            return [name]
        return [column for column in self.frame.columns if column_key(column) == column_key(name)]

    def take(self, which: NDArray[np.bool_] | slice) -> Self:
        return replace(self, frame=self.frame[which], lines=self.lines[which])


def from_frame(
    frame: pd.DataFrame,
    source: str,
    labels: Mapping[str, str | None] | None = None,
    value_labels: Mapping[str, Mapping[Any, str]] | None = None,
) -> Table:
    """A table from typed columns. A named index counts as a column."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    spelled = {
        name: {spell(code): spell(label) for code, label in codes.items() if spell(label)}
        for name, codes in (value_labels or {}).items()
    }
    named = {name: spell(label) for name, label in (labels or {}).items() if label}
    return Table(frame, np.arange(1, len(frame) + 1), source, named, spelled)


def check_size(source: str, rows: int, columns: int) -> None:
    for count, limit, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise EffectLensError(f"{source} has {count:,} {noun}; the limit is {limit:,}.")
    check_bytes(source, rows * columns)  # However well it is compressed, a cell takes a byte.
