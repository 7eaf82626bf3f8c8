"""`effectlens curve`."""

from typing import TYPE_CHECKING

from ..defaults import DOSE_INTERVAL
from .console import open_fit, say, write
from .printing import Format

if TYPE_CHECKING:
    pass


def curve(
    fit: str,
    /,
    *,
    dose: list[float],
    drug: str | None = None,
    interval: float = DOSE_INTERVAL,
    format: Format = "table",
) -> None:
    """Give risk differences and odds ratios against dose 0.

    Notes give τ, the doses that reach 50% and 95% of the largest effect, and any warnings.

    Parameters
    ----------
    fit: A fit file or a bundled name.
    dose: A dose of the named drug or, with none named, an equivalent dose; may be repeated.
    drug: One drug; all by default.
    interval: The probability inside the interval.
    format: How to print the table.
    """
    from ..result import Fit
    from ..views.dose.landmarks import curve_notes

    opened = Fit.of(open_fit(fit))
    write([opened.curve(dose, drug=drug, interval=interval)], format)
    say(*opened.record.notes, *curve_notes(opened, drug, interval), *opened.warnings)
