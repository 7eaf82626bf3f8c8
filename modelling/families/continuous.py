"""A measurement: normal regression on patients' values, or on arms' means with known errors."""

from dataclasses import dataclass
from math import pi
from typing import Any, ClassVar, Literal, Self

import numpy as np

from ..arrays import Floats
from ..disclosure import centre_and_scale, held_in, mean_and_sd, rounded, to_step
from ..study.response import Response
from ..study.spec import Outcome
from .base import (
    Crude,
    Curvature,
    Family,
    Predictor,
    Profile,
    Statistic,
    Words,
    bounded_exp,
    uncoupled,
)
from .measures import Measure, Measures, of_each_arm

_SKEWED = (
    "Means and their difference still hold, but the spread of patients does not. Fit the "
    'outcome\'s logarithm, or `kind = "count"` if it counts events, or `kind = "ordinal"`.'
)
_BOUNDED = (
    "A normal model runs past that limit, so answers for patients near it mislead. Group the "
    'values into levels and use `kind = "ordinal"`, or `kind = "count"` if they count events.'
)


@dataclass(frozen=True)
class Spread:
    """The expected values of a measurement, in its own units."""

    level: Floats
    sd: Floats | None
    """Of patients about the mean; None where the data held only means."""


class Continuous(Family):
    """The linear predictor is in standard deviations. Its one auxiliary parameter is log σ."""

    kind: Literal["continuous"] = "continuous"
    centre: float
    scale: float
    of_means: bool = False
    """Whether each row is an arm's mean, whose standard error is known."""

    words: ClassVar[Words] = Words(
        "normal regression", "mean difference", "MD", "standard deviation", "mean"
    )
    has_free_variance: ClassVar[bool] = True

    @classmethod
    def learn(cls, outcome: Outcome, response: Response) -> Self:
        if response.se is None:
            centre, scale = centre_and_scale(response.value, response.patients)
            return cls(centre=centre, scale=scale)
        mean, between = mean_and_sd(response.value, response.patients)
        within = np.average(response.se**2 * response.total, weights=response.patients)
        scale = rounded(float(np.sqrt(between**2 + within)), 2)
        return cls(centre=to_step(mean, scale), scale=scale, of_means=True)

    @property
    def slots(self) -> int:
        return 0 if self.of_means else 1

    @property
    def profiles(self) -> list[Profile]:
        one = np.ones((1, 1))
        by_arm = Profile("log σ", one / 2, "shape", by_treatment=True)
        return [] if self.of_means else [Profile("log σ", one, "shape"), by_arm]

    def standardised(self, response: Response) -> tuple[Floats, Floats]:
        """The values and their known errors, which are 1 where σ is a parameter."""
        errors = np.ones(len(response)) if response.se is None else response.se / self.scale
        return (response.value - self.centre) / self.scale, errors

    def _sd(self, predictor: Predictor, response: Response) -> Floats:
        return self.standardised(response)[1][:, None] * bounded_exp(
            predictor.auxiliary.sum(axis=0)
        )

    def log_density(self, predictor: Predictor, response: Response) -> Floats:
        values, sd = self.standardised(response)[0][:, None], self._sd(predictor, response)
        squares = ((values - predictor.eta) / sd) ** 2
        return np.asarray(-0.5 * squares - np.log(sd * self.scale * np.sqrt(2 * pi)))

    def curvature(self, eta: Floats, auxiliary: Floats, response: Response) -> Curvature:
        sd = self.standardised(response)[1] * np.exp(auxiliary.sum())
        return uncoupled(response.weight / sd**2, np.full(self.slots, 2 * response.weight.sum()))

    def simulate(
        self, predictor: Predictor, response: Response, rng: np.random.Generator
    ) -> Floats:
        return self.centre + self.scale * rng.normal(predictor.eta, self._sd(predictor, response))

    def expected(self, predictor: Predictor, at: float) -> Spread:
        sd = None if self.of_means else self.scale * bounded_exp(predictor.auxiliary[0])
        return Spread(self.centre + self.scale * predictor.eta, sd)

    def measures(self, outcome: Outcome, at: float) -> Measures:
        shown: dict[str, Any] = {"scale": "amount", "unit": outcome.unit or ""}
        shown["size"] = self.scale
        difference = Measure(
            "MD",
            "Mean difference",
            lambda treated, control: treated.level - control.level,
            better=-1 if outcome.harmful else 1,
            **shown,
        )
        return Measures((*of_each_arm("mean", "Mean", lambda arm: arm.level, **shown), difference))

    def moments(self, predictor: Predictor) -> Floats:
        squares = (predictor.eta**2 + bounded_exp(2 * each) for each in predictor.auxiliary)
        return np.array([predictor.eta, *squares])

    def from_moments(self, moments: Floats) -> Predictor:
        return Predictor(moments[0], np.log(np.maximum(moments[1:] - moments[0] ** 2, 1e-24)) / 2)

    def shift_to(self, predictor: Predictor, level: float, at: float) -> Floats:
        return (level - self.centre) / self.scale - predictor.eta

    def crude(self, response: Response, at: float) -> Crude:
        patients = response.patients
        mean, sd = mean_and_sd(response.value, patients)
        if response.se is None:
            return Crude(mean, sd**2 / patients.sum())
        shares = response.total / patients.sum()
        return Crude(mean, float(response.weight @ (shares * response.se) ** 2))

    @property
    def link_unit(self) -> float:
        return self.scale

    def tally(self, values: Floats, response: Response) -> tuple[Floats, Floats]:
        return values * response.total[:, None], response.total

    def effect(self, difference: Floats) -> Floats:
        return self.scale * difference

    def method(self, outcome: Outcome) -> list[str]:
        errors = (
            "Each arm's mean had a known standard error"
            if self.of_means
            else "Each arm had its own σ"
        )
        return [
            f"{errors}. Priors were in units of {self.scale:g}, about the outcome's standard deviation."
        ]

    def statistics(
        self, values: Floats, predictor: Predictor, response: Response
    ) -> list[Statistic]:
        if self.of_means:
            return []
        residuals = ((values - self.centre) / self.scale - predictor.eta) / self._sd(
            predictor, response
        )
        # Held in, so that no single patient's value shows in a statistic.
        inner = held_in(response.value, response.patients)
        residuals = np.clip(residuals - residuals.mean(axis=0), -5, 5)
        skew = (residuals**3).mean(axis=0) / residuals.var(axis=0) ** 1.5
        margin = self.scale / 1000
        return [
            Statistic("Skewness about the means", skew, 1.0, _SKEWED),
            Statistic(
                "Share at the lowest value",
                (values <= inner.min() + margin).mean(axis=0),
                0.05,
                _BOUNDED,
            ),
            Statistic(
                "Share at the highest value",
                (values >= inner.max() - margin).mean(axis=0),
                0.05,
                _BOUNDED,
            ),
        ]
