"""`effectlens exposure`."""

from pathlib import Path

from ..outputs import Output, check_unprotected
from .console import say, write
from .earlier_tables import exposures_like
from .printing import Format


def exposure(
    daily: Path,
    patients: Path | None = None,
    /,
    *,
    patient: str = "patient",
    day: str = "day",
    dose: str = "dose",
    drug: str | None = None,
    adherence: str | None = None,
    last_day: str | None = None,
    format: Format | None = None,
    out: Path | None = None,
    force: bool = False,
) -> None:
    """Add up daily doses into each patient's cumulative exposure.

    Parameters
    ----------
    daily: A file with a row per patient, day and drug.
    patients: A file with a row per patient, to which the doses are added.
    patient: The column that identifies a patient in both.
    day: The column of days.
    dose: The column of daily doses.
    drug: The column of drugs, if there are several.
    adherence: The column with the fraction taken, from 0 to 1.
    last_day: The column with a dropout's last day.
    format: By default a table on screen, and in a file CSV or, by its name, JSON.
    out: A file to write in place of printing.
    force: Replace a file that is not an earlier result. Inputs and read-only files are never replaced.
    """
    from .. import api

    inputs = [daily, patients] if patients else [daily]
    if out:
        check_unprotected([out], inputs)
    table = api.exposure(
        daily,
        patients,
        patient=patient,
        day=day,
        dose=dose,
        drug=drug,
        adherence=adherence,
        last_day=last_day,
    )
    write([table], format, Output(out, exposures_like(table), inputs, force) if out else None)
    say(*table.attrs["notes"])
