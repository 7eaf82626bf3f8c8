"""`effectlens compare`."""

from pathlib import Path

from ..defaults import SEED
from ..progress import shown_progress
from .console import UNTRUSTED, say, say_caveats, write
from .printing import Format


def compare(
    study: str,
    /,
    *,
    data: Path | None = None,
    seed: int = SEED,
    jobs: int | None = None,
    scheduler: str | None = None,
    format: Format = "table",
) -> int:
    """Compare the model ladder, or the kinds of dose curve, by LOO and WAIC.

    Parameters
    ----------
    study: A study file or a bundled name.
    data: The data, if not the study's own.
    seed: The same seed and data give the same table.
    jobs: Cores to use; all by default.
    scheduler: The address of a Dask cluster to run the fits on.
    format: How to print the table.
    """
    from .. import api

    with shown_progress() as progress:
        table = api.compare(
            study, data, seed=seed, jobs=jobs, scheduler=scheduler, progress=progress
        )
    write([table], format)
    say(*table.attrs["notes"])
    say_caveats(table.attrs["simulated"], list(table["model"][~table["trusted"]]))
    return 0 if table["trusted"].all() else UNTRUSTED
