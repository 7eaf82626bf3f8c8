"""The two measures of a dose against none: a difference, and the model's own effect."""

from dataclasses import dataclass, replace

from ...arrays import Floats
from ...families.base import Family
from ...families.endpoint import Endpoint
from ...families.measures import Measure


def dose_difference(endpoint: Endpoint) -> Measure:
    """The risk, mean or rate at a dose, less that at dose 0."""
    own = endpoint.measures.difference
    if not endpoint.is_event:
        return own
    return replace(
        own,
        key="risk_difference",
        name="Risk difference",
        compute=lambda treated, control: treated.level - control.level,
        better=-own.better,
    )


@dataclass(frozen=True)
class ModelEffect:
    """The odds ratio, hazard ratio, rate ratio or mean difference. It holds for every time and level.

    It comes from a contrast, which is a difference between two linear predictors.
    """

    family: Family
    measure: Measure

    @classmethod
    def of(cls, endpoint: Endpoint) -> ModelEffect:
        return cls(endpoint.family, endpoint.measures[endpoint.family.words.effect_key])

    @property
    def name(self) -> str:
        return self.family.words.effect

    @property
    def is_ratio(self) -> bool:
        return self.measure.scale == "ratio"

    def values(self, contrasts: Floats) -> Floats:
        return self.family.effect(contrasts)

    def additive(self, contrasts: Floats) -> Floats:
        """A ratio's logarithm, or a difference in the outcome's units: the scale of τ."""
        return contrasts if self.is_ratio else self.values(contrasts)

    @property
    def additive_name(self) -> str:
        return f"log {self.name}" if self.is_ratio else self.name
