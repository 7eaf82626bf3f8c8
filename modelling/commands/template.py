"""`effectlens template`."""

import sys
from pathlib import Path

from ..outputs import TEMPLATE, Output
from .console import open_fit


def template(fit: str, /, *, out: Path | None = None, force: bool = False) -> None:
    """Give an empty CSV sheet for `predict`, with each column's label, unit and allowed values.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    out: A file to write in place of printing.
    force: Replace a file that is not an empty template. Read-only files are never replaced.
    """
    from ..effects.template import template_csv
    from ..model.fit_file import find_fit

    sheet = template_csv(open_fit(fit)).encode()
    if out:
        Output(out, TEMPLATE, [find_fit(fit)], force).write(sheet)
    else:
        sys.stdout.buffer.write(sheet)
