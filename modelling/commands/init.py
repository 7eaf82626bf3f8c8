"""`effectlens init`."""

import os
import sys
from pathlib import Path

from ..outputs import Kind, Output, check_unprotected
from .console import say


def init(data: Path, /, *, out: Path | None = None, force: bool = False) -> None:
    """Draft a study file from a data file's columns.

    Parameters
    ----------
    data: The trial's data.
    out: Where to write the draft; it is printed otherwise.
    force: Replace a file that is not this draft, unedited. Inputs and read-only files are never replaced.
    """
    from ..study.drafting.draft import draft_study
    from ..study.reading.opening import read_table

    if out:
        check_unprotected([out], [data])
    table = read_table(data)
    text, unsure = draft_study(table, os.path.relpath(data, out.parent if out else "."))
    if out:
        # Once edited, a draft is the user's own work.
        draft = text.encode()
        unedited = Kind("this draft, unedited", lambda path: path.read_bytes() == draft)
        Output(out, unedited, [data], force).write(draft)
    else:
        sys.stdout.write(text)
    say(*table.notes, f"Before fitting, check {out or 'the draft'}:", *(f"  - {x}" for x in unsure))
