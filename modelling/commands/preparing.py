"""Commands that prepare a study and its data."""

import os
import sys
from pathlib import Path

from ..errors import EffectLensError
from ..files import write_atomically
from .console import check_output, say, write
from .printing import Format


def init(data: Path, /, *, out: Path | None = None) -> None:
    """Draft a study file from a data file's columns.

    Parameters
    ----------
    data: The trial's data.
    out: Where to write the draft; it is printed otherwise.
    """
    from ..study.drafting import draft_study
    from ..study.tables import read_table

    if out and out.exists():
        raise EffectLensError(f"{out} already exists. Remove it or choose another name.")
    table = read_table(data)
    text, unsure = draft_study(table, os.path.relpath(data, out.parent if out else "."))
    if out:
        write_atomically(out, text.encode())
    else:
        sys.stdout.write(text)
    say(*table.notes, f"Before fitting, check {out or 'the draft'}:", *(f"  - {x}" for x in unsure))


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
    """
    from .. import api

    check_output(out, daily, patients)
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
    write([table], format, out)
    say(*table.attrs["notes"])
