"""What a validation finds, as tidy rows, and the rule by which a check passes or fails."""

from dataclasses import dataclass, replace
from math import hypot
from statistics import NormalDist
from typing import Literal, NamedTuple

INTERVAL = 0.95
FALSE_ALARMS = 0.05
"""At most this share of sound fits fail any check."""
_MOST_CHECKS = 5

Z = NormalDist().inv_cdf((1 + INTERVAL) / 2)
_Z_OF_CHECK = NormalDist().inv_cdf(1 - FALSE_ALARMS / _MOST_CHECKS / 2)

type Part = Literal["overall", "calibration", "benefit", "decision"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One number about several patients, with its interval."""

    part: Part
    measure: str
    band: int | None = None
    """From 1, for the patients with the lowest predictions."""
    threshold: float | None = None
    patients: int
    expected: float | None = None
    """What the fit predicts, or what a perfect fit would give."""
    observed: float
    lower: float
    upper: float
    sound_lower: float | None = None
    """With `sound_upper`, what chance and the fit's own uncertainty could make of a sound fit."""
    sound_upper: float | None = None
    result: Literal["holds", "unsure", "slight", "fails"] | None = None


class Estimated(NamedTuple):
    value: float
    error: float
    """Its standard error."""

    def finding(
        self, part: Part, measure: str, patients: int, expected: float | None = None
    ) -> Finding:
        return Finding(
            part=part,
            measure=measure,
            patients=int(patients),
            expected=expected,
            observed=self.value,
            lower=self.value - Z * self.error,
            upper=self.value + Z * self.error,
        )


def checked(found: Finding, fit_error: float, *, slight: float, vague: float) -> Finding:
    """With its result, allowing for chance and for the posterior's standard deviation, `fit_error`.

    A clear miss smaller than `slight` changes no decision. Where a miss as large as `vague` could
    go unseen, passing says little.
    """
    assert found.expected is not None
    error = hypot((found.upper - found.lower) / (2 * Z), fit_error)
    miss, room = abs(found.observed - found.expected), _Z_OF_CHECK * error
    found = replace(found, sound_lower=found.expected - room, sound_upper=found.expected + room)
    if miss > room:
        return replace(found, result="slight" if miss < slight else "fails")
    return replace(found, result="unsure" if Z * error > vague else "holds")
