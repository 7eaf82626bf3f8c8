"""Commands that put a fit before other people."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from .console import open_fit, say


def serve(
    *fit: str,
    port: int = 8000,
    host: str = "127.0.0.1",
    uploads: Annotated[bool | None, Parameter(negative="--no-uploads")] = None,
) -> None:
    """Explore fits in the browser.

    Parameters
    ----------
    fit: Fit files or bundled names; the bundled fits by default.
    port: The port to listen on.
    host: The address to listen on.
    uploads: Turn the Fit and Score pages on or off; by default, on only for 127.0.0.1.
    """
    from ..explorer.serving import run

    run(fit, host, port, uploads)


def report(fit: str, /, *, out: Path, force: bool = False) -> None:
    """Write one self-contained HTML report.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    out: The HTML file to write.
    force: Replace a file that is not a report. Inputs and read-only files are never replaced.
    """
    from ..answers import Fit
    from ..model.fit_file import find_fit

    Fit.of(open_fit(fit), [find_fit(fit)]).report(out, force=force)
    say(f"Saved {out}.")


def bundle(*fit: str, out: Path, force: bool = False) -> None:
    """Stage a folder that is ready for Posit Connect. A fit that is not to be trusted is refused.

    Parameters
    ----------
    fit: Fit files or bundled names; the bundled fits by default.
    out: A new or empty folder, or an earlier bundle.
    force: Stage into any folder, replacing files of the same names and keeping the rest.
    """
    from ..bundling import stage

    stage(fit, out, force)
    say(f"Staged {out}. Deploy it with: rsconnect deploy manifest {out / 'manifest.json'}")
