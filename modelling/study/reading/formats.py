"""Spreadsheets and statistical packages' files. Each library is imported when needed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd

from ..spec import as_label
from .layout import SAMPLE_ROWS, find_header, find_marks, trim
from .sheets import Sheets
from .table import Table, check_size, from_frame
from .unpacking import Content, check_bytes, plain_bytes

_READSTAT_REMEDIES: dict[type[Exception], dict[str, Any]] = {
    UnicodeDecodeError: {"encoding": "WINDOWS-1252"},  # SAS transport files name no encoding
    OverflowError: {"disable_datetime_conversion": True},  # Python's dates end with the year 9999
}


def _read_workbook(
    content: Content, source: str, expect: Sequence[str], *, merges: bool = True
) -> Sheets:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if is_zipfile(content):
        with ZipFile(content) as archive:
            check_bytes(source, sum(member.file_size for member in archive.infolist()))
    tables = {}
    with CalamineWorkbook.from_object(_rewound(content)) as book:
        for about in book.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
            if sheet.end is None:
                continue
            check_size(source, *sheet.end)
            cells = sheet.to_python(skip_empty_area=False)
            marks = find_marks(cells[:SAMPLE_ROWS], point_by_default=True)
            point = "." if marks["."] == "decimal" else ","
            rows = [[_as_text(cell, point) for cell in row] for row in cells]
            header = find_header(rows[:SAMPLE_ROWS], expect)
            for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
                if top > header and left < len(rows[header]):  # a trial's name beside its arms
                    for row in rows[top + 1 : bottom + 1]:
                        row[left] = rows[top][left]
            frame = pd.DataFrame(rows[header + 1 :], columns=rows[header], dtype="str")
            lines = np.arange(header + 2, len(rows) + 1)
            tables[about.name] = trim(Table(frame, lines, source, marks=marks))
    return Sheets(tables, "sheet", source)


def _as_text(cell: object, point: str) -> str:
    """A number takes the decimal mark of the sheet's text, so that both are read alike."""
    text = str(as_label(cell))
    return text.replace(".", point) if isinstance(cell, float) else text


def _rewound(content: Content) -> Content:
    if isinstance(content, BytesIO):
        content.seek(0)
    return content


def _read_labelled(
    reader: str, content: Content, source: str, expect: Sequence[str], **options: Any
) -> Table:
    import pyreadstat

    read = partial(getattr(pyreadstat, reader), **options)
    try:
        _, about = read(_rewound(content), metadataonly=True)
        check_size(source, about.number_rows or 0, about.number_columns)
        frame, about = read(_rewound(content))
    except (UnicodeDecodeError, OverflowError) as error:
        if (remedied := options | _READSTAT_REMEDIES[type(error)]) == options:
            raise
        return _read_labelled(reader, content, source, expect, **remedied)
    table = from_frame(frame, source, about.column_names_to_labels, about.variable_value_labels)
    if "disable_datetime_conversion" in options:
        note = "A date lies outside the years 1 to 9999, so dates and times were read as numbers."
        return replace(table, notes=(note,))
    return table


def _read_r(content: Content, source: str, expect: Sequence[str]) -> Table | Sheets:
    from .rfiles import read_data_frames

    frames = read_data_frames(plain_bytes(content, source), source)
    # A data frame that was saved alone has no name but the file's.
    return frames[source] if list(frames) == [source] else Sheets(frames, "data frame", source)


def _read_parquet(content: Content, source: str, expect: Sequence[str]) -> Table:
    from pyarrow import parquet

    about = parquet.read_metadata(content)
    check_size(source, about.num_rows, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    check_bytes(source, sum(group.total_byte_size for group in groups))
    return from_frame(pd.read_parquet(content, dtype_backend="numpy_nullable"), source)


READERS: dict[str, Callable[[Content, str, Sequence[str]], Table | Sheets]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls"), _read_workbook),
    ".ods": partial(_read_workbook, merges=False),
    ".dta": partial(_read_labelled, "read_dta"),
    ".sas7bdat": partial(_read_labelled, "read_sas7bdat"),
    ".xpt": partial(_read_labelled, "read_xport"),
    **dict.fromkeys((".sav", ".zsav"), partial(_read_labelled, "read_sav")),
    ".por": partial(_read_labelled, "read_por"),
    **dict.fromkeys((".rda", ".rdata", ".rds"), _read_r),
    **dict.fromkeys((".parquet", ".pq"), _read_parquet),
}
"""By the file name's ending. Any other file is read as delimited text."""
