"""A factorial trial's arms, and each factor's levels taken alone.

The arms are every combination of the factors' levels, with the first factor changing slowest and
each reference first. A margin is one level of one factor, averaged over the other factors.
"""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from .names import level_key
from .spec import Treatment


class Margin(NamedTuple):
    name: str
    label: str
    factor: str
    level: str
    weights: tuple[float, ...]
    """Each arm's share in it."""


def combinations(treatment: Treatment) -> list[tuple[str, ...]]:
    """Each arm's level of every factor. `treatment` must have its `factors` filled in."""
    return list(product(*(treatment.factors[name].levels for name in treatment.columns)))


def arm_name(levels: Sequence[str]) -> str:
    return " + ".join(levels)


def margins(treatment: Treatment | None) -> list[Margin]:
    """None unless the trial is factorial. A level goes by its own name unless an earlier factor has it."""
    if treatment is None or not treatment.columns:
        return []
    factors, found = [treatment.factors[name] for name in treatment.columns], list[Margin]()
    shares = [dict(zip(x.levels, x.shares, strict=True)) for x in factors]
    for position, (column, factor) in enumerate(zip(treatment.columns, factors, strict=True)):
        for level in factor.levels:
            weights = [
                prod(own[x] for own, x in zip(shares, arm, strict=True)) * (arm[position] == level)
                for arm in combinations(treatment)
            ]
            is_taken = level_key(level) in {level_key(each.name) for each in found}
            name = f"{column}={level}" if is_taken else level
            label = factor.labels.get(level, f"{column} {level}")
            found.append(
                Margin(name, label, column, level, tuple(x / sum(weights) for x in weights))
            )
    return found


def find_arms(treatment: Treatment, wanted: Sequence[str]) -> list[str | None]:
    """The arm or margin that each name means, or None.

    A margin may be named by its level, its label or `column=level`, and an arm by its levels or
    labels joined by "+". A level that two factors share is taken from the other name's factor.
    """

    def key(text: str) -> str:
        return level_key(text.replace(" ", ""))

    own = margins(treatment)
    options = [
        [x for x in own if key(name) in map(key, (x.level, x.label, f"{x.factor}={x.level}"))]
        for name in wanted
    ]
    shared = [
        x for x in treatment.columns if all(any(m.factor == x for m in each) for each in options)
    ]
    arms = {key(arm): arm for arm in map(arm_name, combinations(treatment))}
    arms |= {key(treatment.labels.get(arm, arm)): arm for arm in arms.values()}
    return [
        min(each, key=lambda x: x.factor not in shared[:1]).name if each else arms.get(key(name))
        for name, each in zip(wanted, options, strict=True)
    ]


def mismatch(treatment: Treatment, treated: str, control: str) -> str | None:
    """Why these two cannot be compared, if they hold some of the same patients."""
    factor_of = {margin.name: margin.factor for margin in margins(treatment)}
    if factor_of.get(treated) == factor_of.get(control):
        return None
    names = " with ".join(repr(treatment.labels.get(arm, arm)) for arm in (treated, control))
    return f"Cannot compare {names}: choose two levels of one factor, or two whole combinations."
