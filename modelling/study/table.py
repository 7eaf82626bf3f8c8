"""A file's cells, before anything is known of what they mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import EffectLensError
from .limits import MAX_COLUMNS, MAX_ROWS
from .names import column_key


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
    decimal: Literal[".", ","] | None = "."
    """The decimal mark of numbers held as text, or None where the file does not show it."""
    repeated: frozenset[str] = frozenset()
    """Names that head several columns. In the frame, later ones are numbered."""
    notes: tuple[str, ...] = ()
    """What was skipped below the data."""

    def find(self, name: str) -> list[str]:
        """The column of this name, or else those that differ only in case and spacing."""
        if name in self.frame.columns:
            return [name]
        return [column for column in self.frame.columns if column_key(column) == column_key(name)]

    def take(self, which: NDArray[np.bool_] | slice) -> Self:
        return replace(self, frame=self.frame[which], lines=self.lines[which])


def check_size(source: str, rows: int, columns: int) -> None:
    for count, limit, noun in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise EffectLensError(f"{source} has {count:,} {noun}; the limit is {limit:,}.")
