"""How numbers and outcomes are worded, everywhere."""

from collections.abc import Callable, Iterable
from math import floor, log10

from ..defaults import PATIENT_INTERVAL
from ..families.binary import Binary
from ..families.endpoint import Endpoint
from ..families.measures import Measure
from ..figures.distributions import Tail
from ..model.summaries import Estimate
from ..study.spec import Outcome, Study

type Format = Callable[[float], str]

NO_DEVICE = (
    "EffectLens is not a medical device. It describes what happened in the trial, "
    "and does not replace clinical judgement."
)


def fixed(value: float, decimals: int = 1) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def significant(value: float, digits: int = 3) -> str:
    if not value:
        return "0"
    if not 1e-4 <= abs(value) < 1e6:
        return f"{value:.1e}".replace("-", "−")
    return fixed(value, max(digits - 1 - floor(log10(abs(value))), 0))


def plain(value: float) -> str:
    """As it would be typed."""
    return f"{value:z.6g}".replace("-", "−")


def points(share: float) -> str:
    """A probability or a difference of two, in percentage points."""
    return fixed(100 * share, 2 if abs(share) < 0.00995 else 1)


def percent(share: float) -> str:
    return f"{points(share)}%"


def ratio(value: float) -> str:
    return fixed(value, 2) if 0.1 <= value < 100 else significant(value, 2)


def chance(probability: float) -> str:
    """Thousands of draws cannot show certainty."""
    if probability > 0.999 or probability < 0.001:
        return "over 99.9%" if probability > 0.5 else "under 0.1%"
    return f"{probability:.1%}"


def equals(probability: float) -> str:
    """The end of a line such as Pr(ARR > 0) = 95.0%."""
    shown = chance(probability)
    return f"{'=' if shown[0].isdigit() else 'is'} {shown}"


def with_interval(estimate: Estimate, show: Format) -> str:
    return f"{show(estimate.median)} ({show(estimate.lower)} to {show(estimate.upper)})"


def interval_name(interval: float) -> str:
    return f"{100 * interval:g}% interval"


USUAL_INTERVAL = interval_name(PATIENT_INTERVAL)


def interval_headings(interval: float) -> tuple[str, str, str]:
    return "Median", f"{100 * interval:g}% lower", f"{100 * interval:g}% upper"


def interval_cells(estimate: Estimate, show: Format) -> tuple[str, str, str]:
    return show(estimate.median), show(estimate.lower), show(estimate.upper)


def tail_question(name: str, tail: Tail, unit: str = "") -> str:
    return f"Pr({name} {'>' if tail.above else '<'} {plain(tail.threshold)}{unit})"


def sides(low: str, high: str) -> str:
    """Whom each end of an axis favours."""
    return f"← favours {low}  ·  favours {high} →"


def in_sentence(label: str) -> str:
    """A label without its opening capital, unless it starts with an abbreviation."""
    first = label.split(" ", 1)[0]
    return label[0].lower() + label[1:] if first.istitle() and len(first) > 1 else label


def opening(text: str) -> str:
    """With a capital, unless its first word has a case of its own, as tPA does."""
    return text[:1].upper() + text[1:] if text.split(" ", 1)[0].islower() else text


def outcome_heading(outcome: Outcome) -> str:
    """The outcome as its study names it, with its horizon if the name leaves that out."""
    return Endpoint.of(Binary(), outcome).heading


def shown(measure: Measure) -> Format:
    """How its values are written, in its unit but without naming that."""
    if measure.scale == "amount":
        return lambda value: fixed(measure.factor * value, measure.decimals)
    return points if measure.scale == "share" else ratio


def suffix(measure: Measure) -> str:
    """Its unit, to follow a number."""
    return measure.unit if measure.unit in ("", "%") else f" {measure.unit}"


def with_unit(measure: Measure) -> Format:
    return lambda value: shown(measure)(value) + suffix(measure)


def told(measure: Measure, estimate: Estimate) -> str:
    """Such as "12.1% (10.3% to 14.0%)" or "5.2 (3.1 to 7.4) kg"."""
    if measure.scale == "share" and measure.unit == "%":
        return with_interval(estimate, percent)
    return with_interval(estimate, shown(measure)) + suffix(measure)


def titled(measure: Measure, name: str = "") -> str:
    """Its name, or another, with its unit: for an axis or a table."""
    if measure.scale == "share" and measure.unit == "points":
        return f"{name or opening(short_name(measure))} (percentage points)"
    return (name or measure.name) + (f" ({measure.unit})" if measure.unit else "")


def short_name(measure: Measure) -> str:
    """Within a sentence."""
    return (
        measure.key
        if (measure.scale, measure.unit) == ("share", "points") and measure.key.isupper()
        else in_sentence(measure.name)
    )


def listed(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def source_of(study: Study) -> str:
    """The study's title, saying so where its data is simulated."""
    unsaid = study.simulated and "simulated" not in study.title.casefold()
    return f"{study.title} (simulated)" if unsaid else study.title
