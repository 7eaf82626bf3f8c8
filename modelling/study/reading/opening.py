"""One reader for trial data and for lists of patients, whatever the format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...errors import EffectLensError
from .delimited import read_delimited
from .formats import READERS
from .sheets import Sheets
from .table import Table, check_size, from_frame
from .unpacking import PACKED, check_bytes, unpack


def read_table(
    source: Path | str | pd.DataFrame, *, expect: Sequence[str] = (), sheet: str | None = None
) -> Table:
    """Read a file or take a DataFrame.

    The columns in `expect` help to find the header, and the sheet unless `sheet` names it. Data
    that has no sheets is read whatever `sheet` says.
    """
    if isinstance(source, pd.DataFrame):
        return checked(from_frame(source, "the data"))
    found = read_file(Path(source), expect)
    return checked(found.table(found.choose(expect, sheet)) if isinstance(found, Sheets) else found)


def checked(table: Table) -> Table:
    """A table from `read_file`, with distinct column names. One empty or too large is refused."""
    check_size(table.source, *table.frame.shape)
    if not len(table.frame):
        raise EffectLensError(f"{table.source} has no rows of data.")
    return _with_distinct_names(table)


def read_file(path: Path, expect: Sequence[str] = ()) -> Table | Sheets:
    """All that a file holds."""
    suffix, source = path.suffix.lower(), path.name
    try:
        size = path.stat().st_size
        if not size and path.is_file():
            raise EffectLensError(f"{source} is empty.")
        check_bytes(source, size)
        content, suffix = unpack(path)
        return READERS.get(suffix, read_delimited)(content, source, expect)
    except EffectLensError, MemoryError:
        raise
    except Exception as error:  # each library has its own, and their messages may quote rows
        if isinstance(error, OSError) and error.strerror:
            raise EffectLensError(f"Cannot read {path}: {error.strerror}.") from error
        kind = suffix if suffix in READERS or suffix in PACKED else "CSV"
        raise EffectLensError(
            f"Cannot read {source} as a {kind} file: it is "
            "damaged, cut short, protected or of another kind. Save or export it again."
        ) from error


def _with_distinct_names(table: Table) -> Table:
    given = [str(name).strip() or f"column {i}" for i, name in enumerate(table.frame.columns, 1)]
    seen: Counter[str] = Counter()
    names = []
    for name in given:
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    frame = table.frame.set_axis(names, axis=1).reset_index(drop=True)
    return replace(table, frame=frame, repeated=frozenset(n for n in seen if seen[n] > 1))
