"""`effectlens predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ..defaults import PATIENT_INTERVAL
from ..outputs import SCORES, Output
from ..progress import shown_progress
from .console import open_fit, say, write
from .printing import Format

if TYPE_CHECKING:
    import pandas as pd


def predict(
    fit: str,
    patients: Path,
    /,
    *,
    compare: Annotated[tuple[str, str] | None, Parameter(allow_leading_hyphen=True)] = None,
    at: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    trial: str | None = None,
    prob: list[str] | None = None,
    model: str | None = None,
    interval: float = PATIENT_INTERVAL,
    keep: list[str] | None = None,
    control_risk: float | None = None,
    weight: list[float] | None = None,
    format: Format | None = None,
    out: Path | None = None,
    force: bool = False,
) -> None:
    """Give each patient's expected outcome under two arms, and the contrasts between them.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    patients: A file with a row per patient.
    compare: The treated arm, then the control.
    at: The time, or the level of an ordinal outcome; the study's own by default.
    trial: With [groups]: average (the default), new, or the name of a trial or centre.
    prob: A question such as "ARR>0.01 and RR<0.9"; may be repeated.
    model: constant, interaction or another ladder_step; the fit's own choice by default.
    interval: The probability inside the interval.
    keep: A column to carry through, such as an id; may be repeated.
    control_risk: Your own estimate of the control's risk, mean or rate, to which the effect is applied.
    weight: A further outcome's weight, once for each; adds the net benefit.
    format: By default a table on screen, and in a file CSV or, by its name, JSON.
    out: A file to write in place of printing.
    force: Replace a file that is not earlier scores. Inputs and read-only files are never replaced.
    """
    from ..effects.scoring import Scoring
    from ..model.fit_file import find_fit

    output = Output(out, SCORES, [find_fit(fit), patients], force) if out else None
    if output:
        output.check()
    scoring = Scoring(
        open_fit(fit),
        patients,
        compare=compare,
        prob=prob or (),
        model=model,
        interval=interval,
        keep=keep or (),
        control_risk=control_risk,
        weights=weight,
        at=at,
        trial=trial,
    )
    say(scoring.description, *scoring.notes)

    def with_progress() -> Iterator[pd.DataFrame]:
        with shown_progress() as progress:
            for batch in scoring:
                yield batch
                progress("Scoring", batch["row"].iloc[-1] / len(scoring))

    write(with_progress() if scoring.is_long else scoring, format, output)
