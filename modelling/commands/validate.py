"""`effectlens validate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..outputs import VALIDATION, Output
from .console import open_fit, say, write
from .printing import Format


def validate(
    fit: str,
    patients: Path,
    /,
    *,
    compare: Annotated[tuple[str, str] | None, Parameter(allow_leading_hyphen=True)] = None,
    at: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    model: str | None = None,
    trial: str | None = None,
    arm: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    format: Format | None = None,
    out: Path | None = None,
    force: bool = False,
) -> None:
    """Check a fit against new patients whose outcomes are known.

    It gives a verdict, calibration and the C index. Where the patients were randomised, it adds
    observed beside predicted benefit by quarter, and a decision curve.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    patients: A file with the covariates, the outcome and any arm, coded as the trial's were.
    compare: The treated arm, then the control.
    at: The time, or the level of an ordinal outcome; the study's own by default.
    model: constant, interaction or another ladder_step; the fit's own choice by default.
    trial: With [groups]: average (the default), new, or the name of a trial or centre.
    arm: What everyone had, where the file does not say; the control by default.
    format: By default a table on screen, and in a file CSV or, by its name, JSON or an HTML page.
    out: A file to write in place of printing.
    force: Replace a file that is not a validation. Inputs and read-only files are never replaced.
    """
    from ..model.fit_file import find_fit
    from ..result import Fit

    output = Output(out, VALIDATION, [find_fit(fit), patients], force) if out else None
    if output:
        output.check()
    found = Fit.of(open_fit(fit)).validate(
        patients, compare=compare, at=at, model=model, trial=trial, arm=arm
    )
    if output or format in (None, "table"):
        print(found.verdict, end="\n" if output else "\n\n", flush=True)
    else:
        say(found.verdict)
    say(*(f"Warning: {each}" for each in found.warnings), *found.notes)
    if output and not format and output.path.suffix.lower() in (".html", ".htm"):
        output.write(found.page.html().encode())
    else:
        is_text = format == "table" or not (format or output)
        # As text, pandas would spell out a missing whole number.
        write([found.table.astype({"band": float} if is_text else {})], format, output)
