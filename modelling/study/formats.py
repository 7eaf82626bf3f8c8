"""Spreadsheets and statistical packages' files. Each library is imported when needed."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import EffectLensError
from .layout import SAMPLE_ROWS, find_header, matches, trim
from .names import quoted, spell
from .spec import as_label
from .table import Table, check_size


def from_frame(frame: pd.DataFrame, source: str) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return Table(frame, np.arange(1, len(frame) + 1), source)


def _read_workbook(path: Path, source: str, expect: Sequence[str]) -> Table:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    tables = {}
    with CalamineWorkbook.from_path(path) as book:
        for about in book.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
                continue
            sheet = book.get_sheet_by_name(about.name)
            if sheet.end is None:
                continue
            check_size(source, *sheet.end)
            cells = sheet.to_python(skip_empty_area=False)
            rows = [[str(as_label(cell)) for cell in row] for row in cells]
            header = find_header(rows[:SAMPLE_ROWS], expect)
            frame = pd.DataFrame(rows[header + 1 :], columns=rows[header], dtype="str")
            tables[about.name] = trim(Table(frame, np.arange(header + 2, len(rows) + 1), source))
    return _choose(tables, "sheet", source, expect)


def _read_labelled(reader: str, path: Path, source: str, expect: Sequence[str]) -> Table:
    import pyreadstat

    read = getattr(pyreadstat, reader)
    _, about = read(path, metadataonly=True)
    check_size(source, about.number_rows or 0, about.number_columns)
    frame, about = read(path)
    return replace(
        from_frame(frame, source),
        labels={name: label for name, label in about.column_names_to_labels.items() if label},
        value_labels={name: _spelled(v) for name, v in about.variable_value_labels.items()},
    )


def _read_r(path: Path, source: str, expect: Sequence[str]) -> Table:
    import rdata

    def to_table(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> Table:
        values = {str(name): getattr(c, "cells", c) for name, c in columns.items()}
        frame = pd.DataFrame({name: _r_column(cells) for name, cells in values.items()})
        labels = {str(name): c.label for name, c in columns.items() if hasattr(c, "cells")}
        return replace(from_frame(frame, source), labels={k: v for k, v in labels.items() if v})

    with warnings.catch_warnings(action="ignore"):  # of R classes that it reads as their base
        classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "data.frame": to_table}
        found = rdata.read_rds(path, constructor_dict=classes)
    objects = found if isinstance(found, dict) else {source: found}
    tables = {str(name): item for name, item in objects.items() if isinstance(item, Table)}
    return _choose(tables, "data frame", source, expect)


def _r_column(cells: Any) -> Any:
    return cells


def _read_parquet(path: Path, source: str, expect: Sequence[str]) -> Table:
    from pyarrow import parquet

    about = parquet.read_metadata(path)
    check_size(source, about.num_rows, about.num_columns)
    return from_frame(pd.read_parquet(path, dtype_backend="numpy_nullable"), source)


def _spelled(labels: Mapping[Any, Any]) -> dict[str, str]:
    return {spell(code): spell(label) for code, label in labels.items() if spell(label)}


def _choose(tables: Mapping[str, Table], noun: str, source: str, expect: Sequence[str]) -> Table:
    """The one with most of the expected columns; with none to go by, the largest."""
    found = {name: matches(list(t.frame), expect) for name, t in tables.items() if len(t.frame)}
    if not found:
        raise EffectLensError(f"{source} holds no {noun} with data.")
    best = [name for name, count in found.items() if count == max(found.values())]
    if len(best) > 1 and found[best[0]]:
        raise EffectLensError(
            f"{source}: the {noun}s {quoted(best)} all have the columns needed. "
            "Save the one you mean as a file of its own."
        )
    name = max(best, key=lambda name: tables[name].frame.size)
    notes = (f"Of {len(found)} {noun}s, {name!r} was read.",) if len(found) > 1 else ()
    return replace(tables[name], notes=notes + tables[name].notes)


READERS: dict[str, Callable[[Path, str, Sequence[str]], Table]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _read_workbook),
    ".dta": partial(_read_labelled, "read_dta"),
    ".sas7bdat": partial(_read_labelled, "read_sas7bdat"),
    ".xpt": partial(_read_labelled, "read_xport"),
    **dict.fromkeys((".sav", ".zsav"), partial(_read_labelled, "read_sav")),
    ".por": partial(_read_labelled, "read_por"),
    **dict.fromkeys((".rda", ".rdata", ".rds"), _read_r),
    **dict.fromkeys((".parquet", ".pq"), _read_parquet),
}
"""By the file name's ending. Any other file is read as delimited text."""
