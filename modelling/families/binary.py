"""An event that happens or does not: logistic regression, on patients or on counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np

from ..arrays import Floats
from ..study.response import Response
from ..study.spec import Outcome
from .base import Crude, Curvature, Family, Predictor, Words, bounded_exp, uncoupled
from .measures import Measures, risk_measures


@dataclass(frozen=True)
class Chance:
    """The expected values of an event."""

    odds: Floats

    @cached_property
    def level(self) -> Floats:
        return self.odds / (1 + self.odds)


def risk_of(log_odds: Floats) -> Floats:
    return Chance(bounded_exp(log_odds)).level


def crude_share(events: float, patients: float) -> Crude:
    """Its variance is Agresti and Caffo's, which holds up at 0 and 1."""
    adjusted = (events + 1) / (patients + 2)
    return Crude(events / patients, adjusted * (1 - adjusted) / (patients + 2))


class Binary(Family):
    kind: Literal["binary"] = "binary"

    words: ClassVar[Words] = Words("logistic regression", "odds ratio", "OR", "log-odds", "risk")
    adds_up: ClassVar[bool] = True
    has_plain_events: ClassVar[bool] = True

    @classmethod
    def learn(cls, outcome: Outcome, response: Response) -> Self:
        return cls()

    def log_density(self, predictor: Predictor, response: Response) -> Floats:
        from scipy.special import gammaln  # Slow to import, and no page needs it.

        events, total = response.value[:, None], response.total[:, None]
        ways = gammaln(total + 1) - gammaln(events + 1) - gammaln(total - events + 1)
        normaliser = np.log(1 + bounded_exp(predictor.eta))  # Several times quicker than log1p.
        return np.asarray(ways + events * predictor.eta - total * normaliser)

    def curvature(self, eta: Floats, auxiliary: Floats, response: Response) -> Curvature:
        return uncoupled(response.patients * risk_of(eta) * risk_of(-eta), auxiliary)

    def simulate(
        self, predictor: Predictor, response: Response, rng: np.random.Generator
    ) -> Floats:
        return np.asarray(
            rng.binomial(response.total[:, None].astype(int), risk_of(predictor.eta)), float
        )

    def expected(self, predictor: Predictor, at: float) -> Chance:
        return Chance(bounded_exp(predictor.eta))

    def measures(self, outcome: Outcome, at: float) -> Measures:
        return Measures(risk_measures(outcome.harmful))

    def moments(self, predictor: Predictor) -> Floats:
        """The chance of the event and of none, since 1 minus a risk near 1 rounds to 0."""
        odds = bounded_exp(predictor.eta)
        spared = 1 / (1 + odds)
        return np.stack([odds * spared, spared])

    def from_moments(self, moments: Floats) -> Predictor:
        return Predictor(np.log(moments[0] / moments[1]), moments[:0])

    def shift_to(self, predictor: Predictor, level: float, at: float) -> Floats:
        return np.asarray(np.log(level / (1 - level)) - predictor.eta)

    def crude(self, response: Response, at: float) -> Crude:
        return crude_share(*self.classes(response).sum(axis=0).cumsum())

    def classes(self, response: Response) -> Floats:
        events = response.value * response.weight
        return np.column_stack([events, response.patients - events])

    def level_from_density(self, log_density: Floats, response: Response) -> Floats:
        return np.where(response.value == 1, np.exp(log_density), -np.expm1(log_density))
