"""Reading numbers that are held as text, with either decimal mark."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .names import MISSING
from .table import Mark
from .trial import Floats

_PLAIN = r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity)"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}([{} '’]\d{{3}})+({}\d*)?"
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """NaN where missing or not a number."""
    text: NDArray[np.bool_]
    """Neither a number nor missing."""
    ambiguous: NDArray[np.bool_]
    """Such as 1,234, where nothing shows which is the decimal mark."""


def parse_numbers(
    cells: "pd.Series[str]", marks: Mapping[str, Mark], *, whole: bool = False
) -> Numbers:
    """Read a column. Its own cells settle the decimal mark, or failing that the file's does."""
    none = np.zeros(len(cells), bool)
    if pd.api.types.is_numeric_dtype(cells):
        if cells.dtype in (np.float32, pd.Float32Dtype()):  # 0.1 as typed, not 0.10000000149
            cells = pd.Series(cells.to_numpy(np.float32, na_value=np.nan).astype(str))
        return Numbers(np.asarray(cells.astype("Float64").astype(float), float), none, none)
    cells = cells.astype("str").fillna("").str.strip().str.lower()
    plain = cells.str.fullmatch(_PLAIN).to_numpy(bool)
    missing = cells.isin([*MISSING, "-", "–", "—"]).to_numpy(bool)
    if marks.get(".") == "decimal" and (plain | missing).all():
        return Numbers(_floats(cells, plain), none, none)

    cells = cells.str.normalize("NFKC").str.replace("−", "-")
    point, comma = _read(cells, ".", ","), _read(cells, ",", ".")
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    either = cells.str.fullmatch(_EITHER_WAY).to_numpy(bool)
    values = np.where(np.isnan(point), comma, point)
    if whole:
        values[either] = np.maximum(point, comma)[either]
        either = none
    elif only_point.any() != only_comma.any():
        values, either = np.where(either & only_comma.any(), comma, values), none
    elif not only_point.any():
        for mark, meaning in marks.items():
            settled = either & cells.str.contains(mark, regex=False).to_numpy(bool)
            values[settled] = (point if (mark == ".") == (meaning == "decimal") else comma)[settled]
            either = either & ~settled
    return Numbers(values, np.isnan(values) & ~missing, either)


def as_number(text: str) -> float:
    """One value from a study file; NaN if it is not a number."""
    return float(parse_numbers(pd.Series([text]), {".": "decimal"}).values[0])


def _read(cells: "pd.Series[str]", decimal: str, thousands: str) -> Floats:
    grouped = cells.str.fullmatch(_GROUPED.format(thousands, f"[{decimal}]"))
    cells = cells.mask(grouped, cells.str.replace(f"[{thousands} '’]", "", regex=True))
    clean = ~cells.str.contains(thousands, regex=False)
    cells = cells.str.replace(decimal, ".")
    return _floats(cells, (clean & cells.str.fullmatch(_PLAIN)).to_numpy(bool))


def _floats(cells: "pd.Series[str]", valid: NDArray[np.bool_]) -> Floats:
    values = np.full(len(cells), np.nan)
    values[valid] = cells[valid].str.removeprefix("+").astype("float64[pyarrow]").to_numpy(float)
    return values
