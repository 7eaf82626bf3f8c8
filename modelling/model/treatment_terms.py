"""The terms of what was randomised: arms, or the factors of a factorial trial."""

from functools import reduce
from itertools import combinations
from math import sqrt
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..study import factorial
from ..study.spec import Prior, ScalePrior
from ..study.trial import Trial
from .bases import ArmCoding, Arms
from .factors import ByArm
from .terms import Independent, Scaled, Term


class Randomised(NamedTuple):
    """One thing that was randomised: the arm itself, or one factor."""

    name: str
    """The factor's column; empty for the arm itself."""
    labels: tuple[str, ...]
    level_of_arm: tuple[int, ...]

    @property
    def indicators(self) -> Floats:
        """Arms by levels."""
        return np.asarray(np.eye(len(self.labels))[list(self.level_of_arm)])

    def by(self, first: int) -> ByArm:
        return ByArm(
            levels=self.labels[first:],
            first=first,
            level_of_arm=self.level_of_arm if self.name else (),
        )


def randomised(trial: Trial) -> list[Randomised]:
    treatment = trial.study.treatment
    if not (treatment and treatment.columns):
        return [
            Randomised(
                "", tuple(map(trial.study.arm_label, trial.arms)), tuple(range(len(trial.arms)))
            )
        ]
    arms, margins = factorial.combinations(treatment), factorial.margins(treatment)
    return [
        Randomised(
            name,
            tuple(margin.label for margin in margins if margin.factor == name),
            tuple(treatment.factors[name].levels.index(arm[position]) for arm in arms),
        )
        for position, name in enumerate(treatment.columns)
    ]


def first_coded(trial: Trial) -> int:
    """The first level with a column: reference coding gives level 0 none."""
    return int(trial.study.priors.coding == "reference")


def on_differences[P: (Prior, ScalePrior)](trial: Trial, prior: P, factors: int = 1) -> P:
    """The prior for each coefficient under which differences between levels have `prior`."""
    shrink = 1 if first_coded(trial) else sqrt(2) ** factors
    return prior.model_copy(update={"scale": prior.scale / shrink})


def arm_indicators(trial: Trial) -> Arms:
    return Arms(arms=tuple(map(trial.study.arm_label, trial.arms)), first=first_coded(trial))


def treatment_terms(trial: Trial) -> list[Term]:
    """Each factor's own effect and, shrunk toward none, the factors' interactions."""
    factors, first = randomised(trial), first_coded(trial)
    prior = Independent(each=on_differences(trial, trial.study.priors.treatment))
    if len(factors) == 1:
        return [Term(role="treatment", basis=arm_indicators(trial), prior=prior)]
    bases = (
        ArmCoding(names=x.labels[first:], coding=x.indicators[:, first:].tolist()) for x in factors
    )
    sets = (each for size in range(2, len(factors) + 1) for each in combinations(factors, size))
    return [
        *(Term(role="treatment", basis=x, prior=prior) for x in bases),
        *(_joint(trial, x) for x in sets),
    ]


def _joint(trial: Trial, factors: tuple[Randomised, ...]) -> Term:
    """Centred on the allocation, so that each factor's own effect is its average over the others."""
    assert trial.study.treatment
    own = trial.study.treatment.factors
    centred = [
        x.indicators - np.divide(own[x.name].shares, sum(own[x.name].shares)) for x in factors
    ]
    coding = reduce(lambda a, b: (a[:, :, None] * b[:, None, :]).reshape(len(a), -1), centred)
    names = reduce(
        lambda a, b: tuple(f"{x} × {y}" for x in a for y in b), (x.labels for x in factors)
    )
    spread = trial.study.priors.interaction_spread
    prior = Scaled(
        scale=spread.model_copy(update={"scale": spread.scale / sqrt(2) ** len(factors)}),
        scale_of_column=(" × ".join(x.name for x in factors),) * len(names),
    )
    return Term(role="treatment", basis=ArmCoding(names=names, coding=coding.tolist()), prior=prior)
