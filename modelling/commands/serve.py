"""`effectlens serve`."""

from typing import Annotated

from cyclopts import Parameter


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
