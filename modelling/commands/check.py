"""`effectlens check`."""

from .console import UNTRUSTED, open_fit, say, write
from .printing import Format


def check(fit: str, /, *, format: Format = "table") -> int:
    """Show a fit's diagnostics. Exits with 1 if it is not to be trusted.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    format: How to print the table.
    """
    from ..result import Fit

    opened = Fit.of(open_fit(fit))
    write([opened.check()], format)
    say(*opened.record.notes, *(f"Warning: {each}" for each in opened.warnings))
    return UNTRUSTED if opened.problems else 0
