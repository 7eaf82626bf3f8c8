"""Reading numbers that are held as text, with either decimal mark."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats
from .names import MISSING
from .reading.table import Mark

NO_NUMBER = MISSING | {"-", "–", "—"}
"""What stands for no value in a column of numbers."""

_PLAIN = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}([{} '’]\d{{3}})+({}\d*)?"
_WORDS = r"[a-z _/-]*"
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """NaN where missing or not a number."""
    text: NDArray[np.bool_]
    """Neither a number nor missing."""
    ambiguous: NDArray[np.bool_]
    """Such as 1,234, where the mark could be for decimals or for thousands."""


def parse_numbers(
    cells: pd.Series[str], marks: Mapping[str, Mark], *, whole: bool = False
) -> Numbers:
    """Read a column. Its own cells settle the decimal mark, or failing that the file's does."""
    none = np.zeros(len(cells), bool)
    if pd.api.types.is_numeric_dtype(cells):
        if cells.dtype in (np.float32, pd.Float32Dtype()):  # 0.1 as typed, not 0.10000000149
            cells = pd.Series(cells.to_numpy(np.float32, na_value=np.nan).astype(str))
        return Numbers(np.asarray(cells.astype("Float64").astype(float), float), none, none)
    cells = cells.astype("str").fillna("").str.strip().str.lower()
    plain = cells.str.fullmatch(_PLAIN).to_numpy(bool)
    missing = cells.isin(NO_NUMBER).to_numpy(bool)
    if marks.get(".") == "decimal" and (plain | missing).all():
        values = _floats(cells, plain)
        return Numbers(values, none, _like_thousands(cells, values))
    if not plain.any() and cells.str.fullmatch(_WORDS).all():
        return Numbers(np.full(len(cells), np.nan), ~missing, none)

    cells = cells.str.normalize("NFKC").str.replace("−", "-")
    point, comma = _read(cells, ".", ","), _read(cells, ",", ".")
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    either = cells.str.fullmatch(_EITHER_WAY).to_numpy(bool)
    values = np.where(np.isnan(point), comma, point)
    grouped, unsettled = np.maximum(point, comma), either
    if only_point.any() != only_comma.any():
        values, unsettled = np.where(either & only_comma.any(), comma, values), none
    elif not only_point.any():
        for mark, meaning in marks.items():
            settled = either & cells.str.contains(mark, regex=False).to_numpy(bool)
            values[settled] = (point if (mark == ".") == (meaning == "decimal") else comma)[settled]
            unsettled = unsettled & ~settled
    if whole:  # 1,234 is no count unless its mark is for thousands; 12,000 could be 12
        must_group = either & (unsettled | (values % 1 > 0))
        values[must_group], unsettled = grouped[must_group], none
    return Numbers(values, np.isnan(values) & ~missing, unsettled | _like_thousands(cells, values))


def as_number(text: str) -> float:
    """One value from a study file; NaN if it is not a number."""
    return float(parse_numbers(pd.Series([text]), {".": "decimal"}).values[0])


def _like_thousands(cells: pd.Series[str], values: Floats) -> NDArray[np.bool_]:
    """Cells such as 12,000 that were read as decimals, in a column not written to three places."""
    doubtful = cells.str.fullmatch(_EITHER_WAY).to_numpy(bool) & (np.abs(values) < 1000)
    if not doubtful.any():
        return doubtful
    is_other = ~doubtful & (np.abs(values) < np.inf) & ~cells.str.fullmatch(_EITHER_WAY)
    others = cells[is_other]
    if others.str.contains(r"[.,]\d{3,}$").any():
        return np.zeros(len(cells), bool)
    if others.str.contains(r"[.,]\d").any():
        return doubtful & cells.str.endswith("00").to_numpy(bool)
    has_hundreds = (np.abs(values[is_other]) >= min(100, 10 * np.abs(values[doubtful]).max())).any()
    are_round = cells[doubtful].str.contains(r",\d\d0$").all()
    return doubtful & bool(has_hundreds or are_round)


def _read(cells: pd.Series[str], decimal: str, thousands: str) -> Floats:
    grouped = cells.str.fullmatch(_GROUPED.format(thousands, f"[{decimal}]"))
    cells = cells.mask(grouped, cells.str.replace(f"[{thousands} '’]", "", regex=True))
    clean = ~cells.str.contains(thousands, regex=False)
    cells = cells.str.replace(decimal, ".")
    return _floats(cells, (clean & cells.str.fullmatch(_PLAIN)).to_numpy(bool))


def _floats(cells: pd.Series[str], valid: NDArray[np.bool_]) -> Floats:
    values = np.full(len(cells), np.nan)
    values[valid] = cells[valid].str.removeprefix("+").astype("float64[pyarrow]").to_numpy(float)
    return values
