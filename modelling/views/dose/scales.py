"""How the page words and plots a dose's measures, whatever the kind of outcome."""

from typing import Any

from ...effects.dose.measures import ModelEffect
from ...families.measures import Measure
from ...figures.theme import Trace, axis, held_range, ratio_axis, round_range
from .. import words


def axis_title(measure: Measure, name: str = "") -> str:
    """Its name, or another, with its unit."""
    return (name or measure.name) + (f" ({measure.unit})" if measure.unit else "")


def effect_title(effect: ModelEffect) -> str:
    return axis_title(effect.measure)


def effect_axis(effect: ModelEffect, traces: list[Trace]) -> dict[str, Any]:
    """A y axis: logarithmic for a ratio."""
    if effect.is_ratio:
        return ratio_axis(effect_title(effect), traces)
    return axis(effect_title(effect), range=held_range(traces))


def level_range(level: Measure, low: float, high: float) -> list[float]:
    """An axis for these risks, means or rates, in their unit: from 0, unless they can lie below it."""
    bottom, top = round_range(low if level.reach[0] < 0 else 0, high)
    return [bottom, min(top, level.factor * level.reach[1])]


def along_a_curve(measure: Measure) -> words.Format:
    """For a sentence with several values. An amount's unit may be long, and is said beside it."""
    return words.shown(measure) if measure.scale == "amount" else words.with_unit(measure)


def in_unit(measure: Measure) -> words.Format:
    """How to write a value that is already in its unit."""
    return lambda value: words.shown(measure)(value / measure.factor)
