"""Lengths of time: their units, round values and words."""

from math import floor, log10

_DAYS = {
    "minute": 1 / 1440,
    "hour": 1 / 24,
    "day": 1.0,
    "week": 7.0,
    "month": 30.4375,
    "year": 365.25,
}
_ROUND_DAYS = (
    *(1, 2, 3, 7, 14, 28, 30, 60, 90, 180),
    *(365.25 * years for years in (1, 2, 3, 5, 10, 15, 20)),
)
_NEAR = 0.002


def days_in(unit: str | None) -> float | None:
    """None for a unit that is not named, or not known."""
    return _DAYS.get((unit or "").casefold().removesuffix("s"))


def round_duration(longest: float, unit: str | None) -> float:
    """The longest round length of time, such as 90 days or 5 years, that does not pass `longest`."""
    days = days_in(unit)
    if days:
        is_calendar = days >= _DAYS["week"]
        steps = (1, 2, 3, 6, 12, 24, 36, 60, 120) if days == _DAYS["month"] else ()
        lengths = steps or [x / days if is_calendar else round(x / days) for x in _ROUND_DAYS]
        whole = [x for x in lengths if 0 < x <= longest and x == round(x)]
        if whole and 3 * max(whole) > longest:
            return float(max(whole))
    power = 10.0 ** floor(log10(longest))
    return float(f"{floor(longest / power + 1e-9) * power:.6g}")


def duration(time: float, unit: str | None) -> str:
    """Such as "90 days", or "5 years" for 1,826 of them."""
    days = days_in(unit)
    years = time * days / _DAYS["year"] if days else 0
    if years >= 1 - _NEAR and abs(years - round(years)) < _NEAR:
        time, unit = round(years), "years"
    name = (unit.casefold().removesuffix("s") + "s" if days and unit else unit) or "units of time"
    return f"{time:,.6g} {name.replace('units', 'unit').removesuffix('s') if time == 1 else name}"
