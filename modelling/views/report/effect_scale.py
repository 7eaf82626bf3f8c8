"""How to write and draw a family's own contrast, which is a ratio or a difference."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...defaults import PATIENT_INTERVAL
from ...effects.estimates import estimate
from ...families.measures import Measure
from ...model.stored_fit import StoredFit
from ...model.summaries import Estimate
from .. import words


@dataclass(frozen=True)
class EffectScale:
    fit: StoredFit

    @property
    def measure(self) -> Measure:
        return self.fit.endpoint().measures[self.fit.family.words.effect_key]

    @property
    def is_ratio(self) -> bool:
        return self.measure.scale == "ratio"

    @property
    def title(self) -> str:
        """Such as "Odds ratio" or "Mean difference (kg)"."""
        return words.titled(self.measure, words.opening(self.fit.family.words.effect))

    @property
    def linear_name(self) -> str:
        """What adds up in the model: such as "log odds ratio" or "mean difference"."""
        effect = self.fit.family.words.effect
        return f"log {effect}" if self.is_ratio else words.titled(self.measure, effect)

    def cell(self, difference: Floats) -> str:
        """From draws of a difference between linear predictors."""
        found = estimate(self.fit.family.effect(difference), PATIENT_INTERVAL)
        return words.with_interval(found, words.shown(self.measure))

    def spread(self, sd: Estimate) -> str:
        """A standard deviation on the scale of `linear_name`."""
        show = words.shown(self.measure)
        return words.with_interval(sd, (lambda x: words.fixed(x, 2)) if self.is_ratio else show)

    def tau(self, draws: Floats) -> str:
        return self.spread(
            estimate(np.multiply(draws, self.fit.family.link_unit), PATIENT_INTERVAL)
        )


def cell(found: Estimate | None, measure: Measure, absent: str = "") -> str:
    return words.with_interval(found, words.shown(measure)) if found else absent
