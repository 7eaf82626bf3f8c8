"""The model's own contrast, such as an odds ratio, as the Trials page writes it."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ...arrays import Floats
from ...effects.estimates import estimate
from ...model.stored_fit import StoredFit
from ...model.summaries import Estimate, Measured
from .. import words
from ..controls import Settings


@dataclass(frozen=True)
class Effect:
    """It is given differences between linear predictors."""

    fit: StoredFit
    interval: float

    @classmethod
    def asked(cls, fit: StoredFit, settings: Settings) -> Effect:
        return cls(fit, settings["interval"] / 100)

    @property
    def name(self) -> str:
        return self.fit.family.words.effect

    @property
    def none(self) -> float:
        """Its value where two arms do not differ: 1 for a ratio, and 0 for a difference."""
        return float(self.fit.family.effect(np.zeros(1))[0])

    @property
    def unit(self) -> str:
        return "" if self.none else self.fit.study.outcome.unit or ""

    @property
    def title(self) -> str:
        return words.opening(self.name) + (f" ({self.unit})" if self.unit else "")

    @property
    def show(self) -> words.Format:
        return words.ratio if self.none else words.shown(self.fit.endpoint().measures.difference)

    def show_spread(self, value: float) -> str:
        """A standard deviation between groups, such as τ."""
        return words.fixed(value, 2) if self.none else self.show(value)

    @property
    def spread_unit(self) -> str:
        return f"on the {self.fit.family.words.link} scale" if self.none else self.unit

    @property
    def intervals(self) -> str:
        return f"{words.interval_name(self.interval)}s"

    def modelled(self, differences: Floats) -> Estimate:
        return estimate(self.fit.family.effect(differences), self.interval)

    def measured(self, difference: Measured) -> Estimate:
        """With its normal confidence interval."""
        reach = difference.se * NormalDist().inv_cdf((1 + self.interval) / 2)
        ends = self.fit.family.effect(difference.value + np.array([0, -reach, reach]))
        centre, lower, upper = map(float, ends)
        return Estimate(mean=centre, median=centre, lower=lower, upper=upper)

    def told(self, found: Estimate | None) -> str:
        return words.with_interval(found, self.show) if found else "–"

    def sides(self, treated: str, control: str) -> str:
        ends = (treated, control) if self.fit.study.outcome.harmful else (control, treated)
        return f"← {ends[0]} better  ·  {ends[1]} better →"
