"""The numbers in a question: their units, and whether a measure could reach them."""

import re
from math import isfinite
from typing import NamedTuple

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_PERCENT = r"%|per\s?cent\b"
_POINTS = r"(?:(?:percentage|%)\s*)?(?:points?|pts?|pp)\b"
_PER = r"(?:per|in|/)\s*(?P<among>1(?:0{1,2}(?:,000)*|(?:,000)+|0{3,6}))\b"
BOUND = re.compile(
    rf"(?P<number>{_NUMBER})(?:\s*(?P<unit>(?P<points>{_POINTS})|{_PERCENT}|{_PER}))?",
    re.IGNORECASE,
)

_RATIOS = ("RR", "OR")
_RISKS = ("risk_control", "risk_treated")


class Bound(NamedTuple):
    """Such as 0.02, 2%, 2 points or 20 per 1,000, which are all the same."""

    text: str
    value: float
    has_unit: bool
    is_absolute: bool
    """Whether its unit suits only a risk, or a difference of risks."""


def read_bound(text: str) -> Bound | None:
    if not (found := BOUND.fullmatch(text)):
        return None
    among = int(found["among"].replace(",", "")) if found["among"] else 100 if found["unit"] else 1
    is_absolute = bool(found["points"] or found["among"])
    return Bound(text, float(found["number"]) / among, bool(found["unit"]), is_absolute)


def out_of_reach(measure: str, bound: Bound) -> str | None:
    """Why comparing the two could have only one answer, with what was probably meant."""
    if not isfinite(bound.value):
        return f"{bound.text} is too large a number"
    if measure in _RATIOS:
        return _beyond_ratio(measure, bound)
    lowest = 0 if measure in _RISKS else -1
    # A bare 1 is far more often meant as 1% than as certainty.
    if lowest <= bound.value <= 1 and (bound.has_unit or abs(bound.value) < 1):
        return None
    unit = "%" if measure in _RISKS else " points"
    if bound.has_unit or not 100 * lowest <= bound.value <= 100:
        reason = (
            f"{measure} lies between {100 * lowest} and 100{unit}, so never reaches {bound.text}"
        )
        could_be_count = not bound.has_unit and 1000 * lowest <= bound.value <= 1000
        return f"{reason}; did you mean {bound.text} per 1000?" if could_be_count else reason
    meant = bound.text + (unit.removesuffix("s") if abs(bound.value) == 1 else unit)
    return (
        f"without a unit, {measure} lies between {lowest} and 1, so never reaches {bound.text}; "
        f"did you mean {meant}, which is {bound.value / 100:g}?"
    )


def _beyond_ratio(measure: str, bound: Bound) -> str | None:
    if bound.is_absolute:
        return f"{measure} is a ratio, so it cannot be {bound.text}; did you mean ARR?"
    if bound.value >= 0:
        return None
    reason = f"{measure} is a ratio, which is never negative and is 1 for no effect"
    if bound.value > -1:
        return f"{reason}; did you mean {1 + bound.value:g}, a fall of {-100 * bound.value:g}%?"
    return f"{reason}; did you mean {bound.text.removeprefix('-')}?"
