"""The values of a patient's numbers that may be typed or scored. Any other is taken as a slip."""

from math import ceil, floor, log10
from statistics import NormalDist

from ..disclosure import SMALLEST_COUNT
from ..model.stored_fit import StoredFit
from ..model.summaries import CovariateSummary

_USUAL_TAIL = 0.005
_FARTHEST_SDS = 5.0
"""How far from its mean a normally distributed number may lie."""
_LONGEST_TAIL = 5.0
"""How many times further than that the long tail of a skewed number may reach."""


def allowed_range(fit: StoredFit, name: str) -> tuple[float, float]:
    """The lowest and highest value of a numeric covariate, both allowed.

    These are the study's `limits`, or else lie far enough beyond the trial's usual range to take
    in nearly all of its patients. They always take in that range and the study's example patients.
    """
    covariate, seen = fit.study.covariates[name], fit.summaries.covariates[name]
    is_logged = covariate.transform == "log"
    low, high = covariate.limits or _beyond_usual(seen, fit.summaries.patients)
    if is_logged and low <= 0:
        low = 10.0 ** floor(log10(seen.low / 100))
    examples = [float(each[name]) for each in fit.study.patients.values() if name in each]
    return min(low, seen.low, *examples), max(high, seen.high, *examples)


def _beyond_usual(seen: CovariateSummary, patients: int) -> tuple[float, float]:
    """Round numbers. A small trial's usual range is narrow, so it is stretched further."""
    span = (seen.high - seen.low) or max(abs(seen.typical), 1)
    tail = min(max(_USUAL_TAIL, SMALLEST_COUNT / patients), 0.25)
    stretch = max(_FARTHEST_SDS / NormalDist().inv_cdf(1 - tail) - 1, 1)

    def reach(side: float) -> float:
        """How far to go on past an end of the usual range that lies `side` from the mean."""
        skew = min(side / max(span - side, span / 100), _LONGEST_TAIL)
        return stretch * max(side * skew, span / 2)

    low = seen.low - reach(seen.typical - seen.low)
    high = seen.high + reach(seen.high - seen.typical)
    if 0 <= _LONGEST_TAIL * seen.low <= seen.high:  # Probably skewed, though few patients hide it.
        high = max(high, stretch * seen.high)
    unit = 10.0 ** floor(log10(span / 2))
    low, high = (float(f"{n * unit:.10g}") for n in (floor(low / unit), ceil(high / unit)))
    return max(low, 0.0) if seen.low >= 0 else low, high
