"""Events counted over person-time: negative binomial regression."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from ..arrays import Floats, Mask
from ..disclosure import held_in, rounded, weighted_quantiles
from ..errors import EffectLensError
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
    read_time,
    uncoupled,
)
from .durations import days_in, duration, round_duration
from .measures import Measure, Measures, of_each_arm, ratio

_ZEROS = (
    "Rates still hold on average, but not the spread of patients. Ask whether there was any event "
    'with `kind = "binary"`, or group the counts into levels with `kind = "ordinal"`.'
)
_TOO_EVEN = (
    'These vary less than counts of independent events can: `kind = "continuous"` suits them.'
)
_MANY = 2
"""At so many events for each patient, a rate is shown for one patient and not for a hundred."""


@dataclass(frozen=True)
class Rate:
    """The expected values of a count."""

    level: Floats
    dispersion: Floats
    """A patient's count has the variance level + dispersion × level²."""


class Count(Family):
    """The linear predictor is a log rate, relative to `rate`. Its auxiliary parameter is log dispersion."""

    kind: Literal["count"] = "count"
    rate: float
    """Events per unit of time in the whole trial, roughly. Priors are about it."""

    words: ClassVar[Words] = Words(
        "negative binomial regression", "rate ratio", "rate_ratio", "log rate", "rate"
    )
    has_free_variance: ClassVar[bool] = True

    @classmethod
    def learn(cls, outcome: Outcome, response: Response) -> Self:
        time, usual = person_time(response), 1.0
        if outcome.time:
            median = weighted_quantiles(time / response.total, response.patients, np.array([0.5]))[
                0
            ]
            days = days_in(outcome.time_unit)
            is_long = days and median * days > 60
            usual = 365.25 / days if days and is_long else round_duration(median, outcome.time_unit)
        events, followed = (
            float(held_in(x / response.total, response.patients) @ response.patients)
            for x in (response.value, time)
        )
        family = cls(rate=rounded(max(events, 1) / followed, 2), at=usual)
        return family.model_copy(update={"at": family.read_at(outcome.at, outcome)})

    @property
    def slots(self) -> int:
        return 1

    @property
    def profiles(self) -> list[Profile]:
        return [Profile("log dispersion", np.ones((1, 1)), "shape")]

    def _mean_and_size(self, predictor: Predictor, response: Response) -> tuple[Floats, Floats]:
        """The sum of several patients' counts has a size that many times as large."""
        mean = self.rate * person_time(response)[:, None] * bounded_exp(predictor.eta)
        return mean, response.total[:, None] * np.exp(-np.maximum(predictor.auxiliary[0], -16))

    def log_density(self, predictor: Predictor, response: Response) -> Floats:
        from scipy.special import gammaln  # Slow to import, and no page needs it.

        (mean, size), count = self._mean_and_size(predictor, response), response.value[:, None]
        ways = gammaln(count + size) - gammaln(size) - gammaln(count + 1)
        return np.asarray(
            ways + count * np.log(mean / size) - (count + size) * np.log1p(mean / size)
        )

    def curvature(self, eta: Floats, auxiliary: Floats, response: Response) -> Curvature:
        """The dispersion's is approximate: that of a normal as wide, less where most counts are 0."""
        mean, size = self._mean_and_size(
            Predictor(eta[:, None], auxiliary[:, None, None]), response
        )
        excess = (mean / (mean + size))[:, 0]
        by_dispersion = response.weight @ (excess**2 / (2 + excess / size[:, 0]))
        return uncoupled(response.weight * size[:, 0] * excess, np.array([by_dispersion]))

    def simulate(
        self, predictor: Predictor, response: Response, rng: np.random.Generator
    ) -> Floats:
        mean, size = self._mean_and_size(predictor, response)
        return np.asarray(rng.poisson(np.minimum(rng.gamma(size, mean / size), 1e12)), float)

    def expected(self, predictor: Predictor, at: float) -> Rate:
        return Rate(
            self.rate * at * bounded_exp(predictor.eta), bounded_exp(predictor.auxiliary[0])
        )

    def measures(self, outcome: Outcome, at: float) -> Measures:
        crowd = 1 if self.rate * at > _MANY else 100
        unit = f"per {'patient' if crowd == 1 else '100 patients'} {self.at_phrase(at, outcome)}"
        shown: dict[str, Any] = {"scale": "amount", "unit": unit.strip(), "factor": float(crowd)}
        shown["size"] = crowd * self.rate * at
        return Measures(
            (
                *of_each_arm("rate", "Rate", lambda arm: arm.level, reach=(0, np.inf), **shown),
                Measure(
                    "rate_difference",
                    "Rate difference",
                    lambda treated, control: treated.level - control.level,
                    better=-1 if outcome.harmful else 1,
                    **shown,
                ),
                ratio("rate_ratio", "Rate ratio", lambda arm: arm.level, outcome.harmful),
            )
        )

    def moments(self, predictor: Predictor) -> Floats:
        rate = bounded_exp(predictor.eta)
        return np.stack([rate, rate**2 * (1 + bounded_exp(predictor.auxiliary[0]))])

    def from_moments(self, moments: Floats) -> Predictor:
        dispersion = np.maximum(moments[1:] / moments[0] ** 2 - 1, 1e-12)
        return Predictor(np.log(moments[0]), np.log(dispersion))

    def shift_to(self, predictor: Predictor, level: float, at: float) -> Floats:
        return np.asarray(np.log(level / (self.rate * at)) - predictor.eta)

    def crude(self, response: Response, at: float) -> Crude:
        """Its variance is the patients' own scatter, and at least a Poisson's."""
        time, weight = person_time(response) / at, response.weight
        rate = float(response.value @ weight / (time @ weight))
        squares = np.max([weight @ (response.value - rate * time) ** 2, response.value @ weight, 1])
        return Crude(rate, float(squares / (time @ weight) ** 2))

    def tally(self, values: Floats, response: Response) -> tuple[Floats, Floats]:
        return values, person_time(response) / self.at

    def own_levels(self, response: Response, at: float) -> tuple[Floats, Floats]:
        time = person_time(response) / at
        return response.value / time, response.weight * time

    def read_at(self, given: float | str | None, outcome: Outcome) -> float:
        if given is not None and not outcome.time and read_time(given) != 1:
            raise EffectLensError(
                "This count has no `time` column, so it is for the whole follow-up."
            )
        return self.at if given is None else read_time(given)

    def at_phrase(self, at: float, outcome: Outcome) -> str:
        if not outcome.time:
            return ""
        length = duration(at, outcome.time_unit)
        is_single = length.startswith("1 ")
        return (
            length.replace("1", "an" if "hour" in length else "a", 1)
            if is_single
            else f"in {length}"
        )

    def ordering(self, response: Response) -> tuple[Floats, Mask]:
        return response.value / person_time(response), np.ones(len(response), bool)

    def statistics(
        self, values: Floats, predictor: Predictor, response: Response
    ) -> list[Statistic]:
        if np.any(response.total > 1):
            return []
        mean, size = self._mean_and_size(predictor, response)
        squares = np.minimum((values - mean) ** 2 / (mean + mean**2 / size), 25)
        return [
            Statistic("Share with no event", (values == 0).mean(axis=0), 0.03, _ZEROS),
            Statistic(
                "Share of the expected scatter", np.minimum(squares.mean(axis=0), 1), 0.3, _TOO_EVEN
            ),
        ]


def person_time(response: Response) -> Floats:
    """With no column of time, each patient's follow-up counts as 1."""
    return response.total if response.time is None else response.time
