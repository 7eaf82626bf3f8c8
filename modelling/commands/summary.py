"""`effectlens summary`."""

from typing import Annotated

from cyclopts import Parameter

from ..defaults import PATIENT_INTERVAL
from .console import open_fit, say, write
from .printing import Format


def summary(
    fit: str,
    /,
    *,
    compare: Annotated[tuple[str, str] | None, Parameter(allow_leading_hyphen=True)] = None,
    at: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    interval: float = PATIENT_INTERVAL,
    format: Format = "table",
) -> None:
    """Give the trial's own result, for each arm against the reference.

    The estimand `average` is over the trial's patients. `model` is the one odds ratio, hazard
    ratio, mean difference or rate ratio of the model without interactions. With [groups] that is the
    average trial's, `new_trial` is a further trial's, and `tau` is its spread between trials.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    compare: The treated arm, then the control.
    at: The time, or the level of an ordinal outcome; the study's own by default.
    interval: The probability inside the interval.
    format: How to print the table.
    """
    from ..result import Fit

    opened = Fit.of(open_fit(fit))
    table = opened.summary(compare=compare, at=at, interval=interval)
    write([table], format)
    say(*table.attrs["notes"])
