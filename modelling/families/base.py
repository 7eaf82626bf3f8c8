"""The contract that every kind of outcome meets."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple, Self, cast

import numpy as np

from ..arrays import Floats, Mask
from ..errors import EffectLensError
from ..study.response import Response
from ..study.spec import Frozen, Outcome
from .measures import Measures

_LARGEST_ETA, _LARGEST_SINGLE_ETA = 100.0, 15.0


class Predictor(NamedTuple):
    """All that a model says of some rows, before it is turned into expected outcomes."""

    eta: Floats
    """The linear predictor, such as the log-odds: rows by draws."""
    auxiliary: Floats
    """The family's own parameters: slots by rows by draws, with one row where all rows agree."""
    rival: Predictor | None = None
    """The same for a competing event."""

    def shifted(self, shift: Floats) -> Predictor:
        return self._replace(eta=self.eta + shift)

    def moved(self, change: Predictor) -> Predictor:
        """With each part of `change` added to its own."""
        rival = self.rival.moved(change.rival) if self.rival and change.rival else self.rival
        return Predictor(self.eta + change.eta, self.auxiliary + change.auxiliary, rival)

    def row(self, n: int) -> Predictor:
        own = self.auxiliary if self.auxiliary.shape[1] == 1 else self.auxiliary[:, n : n + 1]
        return Predictor(self.eta[n : n + 1], own, self.rival.row(n) if self.rival else None)

    def in_single_precision(self) -> Predictor:
        """Twice as quick to work with, and right to six figures. Extreme values get double precision."""
        is_extreme = max(self.eta.max(), -self.eta.min()) > _LARGEST_SINGLE_ETA
        precision = np.float64 if is_extreme else np.float32
        eta, auxiliary = (cast(Floats, x.astype(precision, copy=False)) for x in self[:2])
        return Predictor(eta, auxiliary, self.rival.in_single_precision() if self.rival else None)

    def packed(self) -> Floats:
        """One row's predictor as an array: causes by the linear predictor and then each slot, by draws."""
        own = np.concatenate([self.eta, self.auxiliary[:, 0]])[None]
        return np.concatenate([own, self.rival.packed()]) if self.rival else own

    @classmethod
    def unpacked(cls, values: Floats) -> Predictor:
        rival = cls.unpacked(values[1:]) if len(values) > 1 else None
        return cls(values[0, :1], values[0, 1:, None], rival)


class Profile(NamedTuple):
    """How some coefficients load on a family's auxiliary parameters."""

    name: str
    loadings: Floats
    """Slots by coefficients."""
    prior: Literal["shape", "baseline_scale", "departure_scale"]
    """Its key under [priors]."""
    by_treatment: bool = False
    """Whether each arm, or each drug's dose, has its own copy of the coefficients."""


class Curvature(NamedTuple):
    """Minus the log-likelihood's second derivatives, or their expectation, for rows of one arm."""

    eta: Floats
    """By row."""
    cross: Floats
    """Between a row's linear predictor and the auxiliary parameters: rows by slots."""
    auxiliary: Floats
    """Slots by slots, summed over the rows."""


class Crude(NamedTuple):
    """The risk, mean or rate that some patients show, adjusted for nothing."""

    value: float
    variance: float


class Statistic(NamedTuple):
    """A feature of the outcomes that a wrong family fails to reproduce."""

    label: str
    values: Floats
    """One for each set of outcomes."""
    tolerance: float
    """A smaller miss changes no answer, however clear it is."""
    advice: str


class ObservedCurve(Frozen):
    """One arm's crude risk at several times or levels, with several patients in every step."""

    ats: tuple[float, ...]
    risks: tuple[float, ...]
    at_risk: tuple[tuple[float, int], ...] = ()
    """Round times, with the patients still followed then; to the nearest five after the first."""


class Words(NamedTuple):
    regression: str
    """Such as "logistic regression"."""
    effect: str
    """The model's own contrast, such as "odds ratio"."""
    effect_key: str
    link: str
    """The scale of the linear predictor, such as "log-odds"."""
    level: str
    """What the `level` of `Family.expected` is, such as "risk"."""


class Family(Frozen):
    """A likelihood, its expected values and its measures. Fields hold what it learned from a trial.

    A model gives each row a linear predictor and, where the family has any, auxiliary parameters
    such as log hazards by interval. Both are ordinary coefficients times a design.

    For example, from two arms' predictors::

        Endpoint.of(Binary(), outcome).compare((treated, control))["ARR"]
    """

    words: ClassVar[Words]
    adds_up: ClassVar[bool] = False
    """Whether alike rows merge by adding their values and totals, as a binomial's do."""
    has_plain_events: ClassVar[bool] = False
    """Whether `classes` tells for each patient whether the event of the default endpoint happened."""
    has_free_variance: ClassVar[bool] = False
    """Whether the mean leaves the variance open, so that it may differ between patients unmodelled."""

    at: float = 0.0
    """The default time, or level's position, where the family has any."""

    @classmethod
    @abstractmethod
    def learn(cls, outcome: Outcome, response: Response) -> Self:
        """Take from the outcomes only what describes no single patient."""

    @property
    def slots(self) -> int:
        """How many auxiliary parameters a row has."""
        return 0

    @property
    def profiles(self) -> list[Profile]:
        return []

    @abstractmethod
    def log_density(self, predictor: Predictor, response: Response) -> Floats:
        """Of one copy of each row's outcome: rows by draws."""

    @abstractmethod
    def curvature(self, eta: Floats, auxiliary: Floats, response: Response) -> Curvature:
        """At one point, for rows that share their auxiliary parameters. It must not be negative."""

    @abstractmethod
    def simulate(
        self, predictor: Predictor, response: Response, rng: np.random.Generator
    ) -> Floats:
        """New values for these rows: rows by draws."""

    @abstractmethod
    def expected(self, predictor: Predictor, at: float) -> Any:
        """One arm's expected outcomes at the time or level `at`, as rows by draws.

        Its `level` is the risk, mean or rate. A family adds what its measures read.
        """

    @abstractmethod
    def measures(self, outcome: Outcome, at: float) -> Measures: ...

    @abstractmethod
    def moments(self, predictor: Predictor) -> Floats:
        """Quantities that average over patients, and fix every expected value: those by rows by draws."""

    @abstractmethod
    def from_moments(self, moments: Floats) -> Predictor:
        """The one patient whose expected outcomes are those of a whole group. It reverses `moments`."""

    @abstractmethod
    def shift_to(self, predictor: Predictor, level: float, at: float) -> Floats:
        """What to add to the linear predictor for the risk, mean or rate to be `level`."""

    @abstractmethod
    def crude(self, response: Response, at: float) -> Crude: ...

    def own_levels(self, response: Response, at: float) -> tuple[Floats, Floats]:
        """For rows of one patient each: values, and weights under which their mean is the crude level.

        A value's expectation is that patient's own risk, mean or rate. It is NaN if these patients
        cannot show that.
        """
        return response.value, response.weight

    def mixed(self, predictors: list[Predictor], weights: list[float]) -> Predictor:
        """For patients who have each of these predictors with these chances."""
        if len(predictors) == 1:
            return predictors[0]
        parts = [
            weight * self.moments(each) for each, weight in zip(predictors, weights, strict=True)
        ]
        return self.from_moments(np.sum(parts, axis=0))

    @property
    def link_unit(self) -> float:
        """What a spread on the linear predictor's scale, such as τ, is multiplied by to be reported."""
        return 1.0

    def effect(self, difference: Floats) -> Floats:
        """The model's own contrast, from a difference between linear predictors."""
        return bounded_exp(difference)

    @property
    def stored_ats(self) -> tuple[float, ...]:
        """The rising times or levels at which a dose-response fit stores its averages.

        Any other that `read_at` allows must be a time, at whose start the risk or rate is 0.
        """
        return (self.at,)

    def levels(self, predictor: Predictor, ats: Floats) -> Floats:
        """The risk, mean or rate at each of these rising times or levels: those by rows by draws."""
        first, *others = (self.expected(predictor, at).level for at in ats)
        return np.array([first, *others]) if others else np.asarray(first[None])

    def as_simulated(self, response: Response) -> Floats:
        """The observed values, in the form that `simulate` gives."""
        return response.value

    def tally(self, values: Floats, response: Response) -> tuple[Floats, Floats]:
        """Of `values`, rows by sets: numerators and denominators whose sums give a crude level."""
        return values, response.total

    def tally_name(self, outcome: Outcome) -> str:
        """What 100 times that ratio is, where it is not the family's risk, mean or rate."""
        return ""

    def read_at(self, given: float | str | None, outcome: Outcome) -> float:
        """The time or level that a user asks for, checked; by default the study's own."""
        if given is not None:
            raise EffectLensError(
                f"A {outcome.kind or 'binary'} outcome has no time or level to choose."
            )
        return self.at

    def at_phrase(self, at: float, outcome: Outcome) -> str:
        """Such as "by 5 years", to follow the outcome's name; empty where there is no choice."""
        return ""

    def cautions(
        self, predictors: tuple[Predictor, Predictor], arms: tuple[str, str], outcome: Outcome
    ) -> list[str]:
        """Sentences on what the headline would hide, from two arms' average patients and their names."""
        return []

    def method(self, outcome: Outcome) -> list[str]:
        """Sentences for a paper's methods, beyond the name of the regression."""
        return []

    def classes(self, response: Response) -> Floats:
        """Each row's patients by the outcome that a count could give away: rows by classes."""
        return response.patients[:, None]

    def observed_curve(self, response: Response) -> ObservedCurve | None:
        return None

    def ordering(self, response: Response) -> tuple[Floats, Mask]:
        """For a C index: how high each outcome is, and whether it is known to exceed lower ones."""
        return response.value, np.ones(len(response), bool)

    def level_from_density(self, log_density: Floats, response: Response) -> Floats | None:
        """The predicted level, where the probability of a patient's own outcome fixes it."""
        return None

    def statistics(
        self, values: Floats, predictor: Predictor, response: Response
    ) -> list[Statistic]:
        """Of `values`, rows by sets: the observed outcomes or simulated ones, each under its own draw."""
        return []

    def rival_response(self, response: Response) -> Response | None:
        """The outcomes as a competing event's model sees them, if there is one."""
        return None


def bounded_exp(values: Floats) -> Floats:
    """The exponential, held short of overflow and of 0."""
    held = np.clip(values, -_LARGEST_ETA, _LARGEST_ETA)
    return np.exp(held, out=held)


def chance_of(hazard: Floats) -> Floats:
    """1 - exp(-hazard), accurate near 0."""
    if hazard.itemsize == 8:
        return -np.expm1(-hazard)
    half = np.tanh(hazard / 2)  # In single precision, this vectorises and expm1 does not.
    return np.asarray(half / (0.5 + 0.5 * half))


def uncoupled(eta: Floats, auxiliary: Floats) -> Curvature:
    """Where the linear predictor tells nothing of the auxiliary parameters, given their diagonal."""
    return Curvature(eta, np.zeros((len(eta), len(auxiliary))), np.diag(auxiliary))


def read_time(given: float | str) -> float:
    try:
        time = float(given)
    except ValueError:
        time = np.nan
    if not 0 < time < np.inf:
        raise EffectLensError(f"The time must be a number above 0, not {given!r}.")
    return time
