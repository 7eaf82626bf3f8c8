"""The numbers in a question: their units, and whether a measure could reach them."""

import re
from math import isfinite
from typing import NamedTuple

from ..families.durations import days_in
from ..families.measures import Measure

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_PERCENT = r"%|per\s?cent\b"
_POINTS = r"(?:(?:percentage|%)\s*)?(?:points?|pts?|pp)\b"
_PER = r"(?:per|in|/)\s*(?P<among>1(?:0{1,2}(?:,000)*|(?:,000)+|0{3,6}))\b"
_LENGTH = r"(?P<length>hour|day|week|month|year)s?\b"
BOUND = re.compile(
    rf"(?P<number>{_NUMBER})(?:\s*(?P<unit>(?P<points>{_POINTS})|{_PERCENT}|{_PER}|{_LENGTH}))?",
    re.IGNORECASE,
)


class Bound(NamedTuple):
    """Such as 0.02, 2%, 2 points or 20 per 1,000, which are all the same."""

    text: str
    value: float
    has_unit: bool
    is_absolute: bool
    """Whether its unit suits only a risk, or a difference of risks."""
    days: float | None = None
    """The days in its unit, if that is a length of time."""

    def on_scale_of(self, measure: Measure) -> float:
        return self.value * self.days / measure.days if self.days and measure.days else self.value


def read_bound(text: str) -> Bound | None:
    if not (found := BOUND.fullmatch(text)):
        return None
    if found["length"]:
        return Bound(text, float(found["number"]), True, False, days_in(found["length"]))
    among = int(found["among"].replace(",", "")) if found["among"] else 100 if found["unit"] else 1
    is_absolute = bool(found["points"] or found["among"])
    return Bound(text, float(found["number"]) / among, bool(found["unit"]), is_absolute)


def out_of_reach(asked: Measure, bound: Bound) -> str | None:
    """Why comparing the two could have only one answer, with what was probably meant."""
    if not isfinite(bound.value):
        return f"{bound.text} is too large a number"
    if bound.days and not asked.days:
        return f"{asked.key} has no known unit of time, so it cannot be {bound.text}"
    if asked.scale == "amount":
        return _beyond_amount(asked, bound)
    return (
        _beyond_ratio(asked.key, bound) if asked.scale == "ratio" else _beyond_share(asked, bound)
    )


def _beyond_amount(measure: Measure, bound: Bound) -> str | None:
    is_rate = measure.unit.startswith("per ") and ("per" in bound.text or "/" in bound.text)
    if bound.has_unit and not bound.days and not is_rate:
        return f"{measure.key} is not a share of patients, so it cannot be {bound.text}"
    low, high = measure.reach
    if low <= bound.on_scale_of(measure) <= high:
        return None
    limits = f"lies between {low:g} and {high:g}" if isfinite(high) else f"is at least {low:g}"
    return f"{measure.key} {limits}, so never reaches {bound.text}"


def _beyond_share(asked: Measure, bound: Bound) -> str | None:
    measure, lowest = asked.key, 0 if asked.reach[0] == 0 else -1
    # A bare 1 is far more often meant as 1% than as certainty.
    if lowest <= bound.value <= 1 and (bound.has_unit or abs(bound.value) < 1):
        return None
    unit = " points" if lowest else "%"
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
