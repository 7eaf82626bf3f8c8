"""`effectlens report`."""

from pathlib import Path

from .console import open_fit, say


def report(fit: str, /, *, out: Path, force: bool = False) -> None:
    """Write one self-contained HTML report.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    out: The HTML file to write.
    force: Replace a file that is not a report. Inputs and read-only files are never replaced.
    """
    from ..model.fit_file import find_fit
    from ..result import Fit

    Fit.of(open_fit(fit), [find_fit(fit)]).report(out, force=force)
    say(f"Saved {out}.")
