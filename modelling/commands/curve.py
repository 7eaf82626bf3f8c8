"""`effectlens curve`."""

from ..defaults import DOSE_INTERVAL
from .console import open_fit, say, write
from .printing import Format


def curve(
    fit: str,
    /,
    *,
    dose: list[float],
    drug: str | None = None,
    at: str | None = None,
    interval: float = DOSE_INTERVAL,
    format: Format = "table",
) -> None:
    """Give each dose's effect against dose 0: a difference and, unless it is of means, a ratio.

    Notes give τ, the doses that reach 50% and 95% of the largest effect, and any warnings.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    dose: A dose of the named drug or, with none named, an equivalent dose; may be repeated.
    drug: One drug; all by default.
    at: The time, or the level of an ordinal outcome; the study's own by default.
    interval: The probability inside the interval.
    format: How to print the table.
    """
    from ..result import Fit
    from ..views.dose.landmarks import curve_notes

    opened = Fit.of(open_fit(fit))
    table = opened.curve(dose, drug=drug, at=at, interval=interval)
    write([table], format)
    say(
        *table.attrs["notes"],
        *opened.record.notes,
        *curve_notes(opened, drug, interval),
        *opened.warnings,
    )
