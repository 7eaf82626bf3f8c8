"""The page's answer: the average trial's effect, a new trial's, and the spread between them."""

import numpy as np

from ...arrays import Floats
from ...effects.estimates import estimate
from ...model.summaries import Estimate
from .. import words
from ..panels import Panel, Stat
from .effect import Effect

_FEW_GROUPS = 5


def spread_panel(
    effect: Effect, treated: str, control: str, mean: Floats, new: Floats, tau: Floats | None
) -> Panel:
    """`mean` and `new` are draws of the effect itself, and `tau` is on the linear predictor's scale."""
    fit, show = effect.fit, effect.show
    word, count = fit.study.group_word, len(fit.record.groups)
    average, further = (estimate(each, effect.interval) for each in (mean, new))
    ranges = f"Ranges are {effect.intervals}."
    stats = [
        Stat(
            f"The average {word}",
            show(average.median),
            f"{effect.name}, probably {show(average.lower)} to {show(average.upper)} {effect.unit}",
            _style(effect, average),
        )
    ]
    facts = [(f"Chance that {treated} is better on average", _chance_better(effect, mean))]
    draws = {f"average {word}": mean}
    if tau is None:
        text = f"This study takes the effect to be the same in every {word}, so it has no τ."
    else:
        spread = estimate(tau * fit.family.link_unit, effect.interval)
        written = (lambda value: words.fixed(value, 2)) if effect.none else show
        scale = f"on the {fit.family.words.link} scale" if effect.none else effect.unit
        stats += [
            Stat(
                f"A new {word}",
                f"{show(further.lower)} to {show(further.upper)}",
                f"the probable range of its true {effect.name}",
                _style(effect, further),
            ),
            Stat(
                f"Spread between {word}s, τ",
                written(spread.median),
                f"probably {written(spread.lower)} to {written(spread.upper)} {scale}",
                "unsure",
            ),
        ]
        facts.append((f"Chance that it is better in a new {word}", _chance_better(effect, new)))
        draws |= {f"new {word}": new, "tau": tau * fit.family.link_unit}
        reach = (
            f"a factor of {words.ratio(np.exp(spread.median))}"
            if effect.none
            else f"{show(spread.median)} {effect.unit}".strip()
        )
        text = (
            f"At this τ, about two {word}s in three have a true {effect.name} within {reach} "
            "of the average."
        )
        if count < _FEW_GROUPS:
            ranges += f" With only {count} {word}s, τ rests largely on its prior."
    return Panel(
        fit.endpoint().heading if not fit.endpoint().phrase else fit.study.outcome.name,
        f"{words.opening(treated)} against {control}, from {count:,} "
        f"{'simulated ' if fit.study.simulated else ''}{word}s in all",
        stats,
        text=[text],
        facts=facts,
        notes=[ranges],
        draws=lambda: draws,
    )


def _style(effect: Effect, found: Estimate) -> str:
    if found.lower <= effect.none <= found.upper:
        return "unsure"
    return "helped" if (found.upper < effect.none) == effect.fit.study.outcome.harmful else "harmed"


def _chance_better(effect: Effect, draws: Floats) -> str:
    is_better = draws < effect.none if effect.fit.study.outcome.harmful else draws > effect.none
    return words.chance(float(is_better.mean()))
