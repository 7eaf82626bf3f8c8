"""`effectlens bundle`."""

from pathlib import Path

from .console import say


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
