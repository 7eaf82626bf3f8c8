"""Commands that put a fit before other people."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..files import write_atomically
from .console import check_output, open_fit, say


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


def report(fit: str, /, *, out: Path) -> None:
    """Write one self-contained HTML report.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    out: The HTML file to write.
    """
    from ..views.report import report_html

    check_output(out, fit)
    write_atomically(out, report_html(open_fit(fit)).encode())
    say(f"Saved {out}.")


def bundle(*fit: str, out: Path) -> None:
    """Stage a folder that is ready for Posit Connect.

    Parameters
    ----------
    fit: Fit files or bundled names; the bundled fits by default.
    out: A new or empty folder.
    """
    from ..bundling import stage

    stage(fit, out)
    say(f"Staged {out}. Deploy it with: rsconnect deploy manifest {out / 'manifest.json'}")
