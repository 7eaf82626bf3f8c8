"""Ordered levels: a cumulative logit whose odds ratio may differ between cut points."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np

from ..arrays import Floats
from ..disclosure import merged_bins, rounded
from ..errors import EffectLensError, unknown
from ..study.names import level_key
from ..study.response import Response
from ..study.spec import Outcome, as_label
from .base import (
    Crude,
    Curvature,
    Family,
    ObservedCurve,
    Predictor,
    Profile,
    Statistic,
    Words,
    bounded_exp,
)
from .binary import Chance, crude_share, risk_of
from .measures import Measure, Measures, risk_measures

_WEIGHT_STEPS = 20
_TINY = 1e-300
_UNEVEN = (
    "Some covariate acts more on one end of the scale than on the other. For one level that "
    'matters, a `kind = "binary"` outcome of reaching it assumes less.'
)


@dataclass(frozen=True)
class Levels:
    """The expected values of an ordinal outcome, whose event is reaching the level `at`."""

    family: Ordinal
    predictor: Predictor
    at: int

    @cached_property
    def odds(self) -> Floats:
        return bounded_exp(
            self.predictor.eta - self.family.cut_points(self.predictor.auxiliary)[self.at - 1]
        )

    @cached_property
    def level(self) -> Floats:
        return Chance(self.odds).level

    @cached_property
    def shares(self) -> Floats:
        """The chance of each level: levels by rows by draws."""
        return self.family.moments(self.predictor)


class Ordinal(Family):
    """The log-odds of a level or a later one is the linear predictor less a cut point.

    The auxiliary parameters are the log gaps between cut points. The cut points' weighted mean is
    0, so the linear predictor's odds ratio is their average, and reversing the levels inverts it.
    """

    kind: Literal["ordinal"] = "ordinal"
    weights: tuple[float, ...]
    """For each cut point, about its share of the information."""

    words: ClassVar[Words] = Words(
        "cumulative logistic regression", "odds ratio", "OR", "log-odds", "risk"
    )
    has_plain_events: ClassVar[bool] = True

    @classmethod
    def learn(cls, outcome: Outcome, response: Response) -> Self:
        counts = np.bincount(response.value.astype(np.intp), response.patients, len(outcome.levels))
        shares = counts / counts.sum()
        below = np.cumsum(shares)[:-1]
        information = below * (1 - below) * (shares[:-1] + shares[1:])
        steps = np.rint(_WEIGHT_STEPS * information / information.max())
        family = cls(
            weights=(steps / steps.sum()).tolist(), at=1 + float(np.abs(below - 0.5).argmin())
        )
        return family.model_copy(update={"at": family.read_at(outcome.at, outcome)})

    @property
    def slots(self) -> int:
        return len(self.weights) - 1

    @property
    def profiles(self) -> list[Profile]:
        each = np.eye(self.slots)
        by_arm = Profile("effect by cut point", each, "departure_scale", by_treatment=True)
        return [Profile("log gap", each, "shape"), by_arm]

    @cached_property
    def gap_loadings(self) -> Floats:
        """The cut points are this matrix times the gaps."""
        steps = np.tri(self.slots + 1, self.slots, -1)
        return np.asarray(steps - np.array(self.weights) @ steps)

    def cut_points(self, auxiliary: Floats) -> Floats:
        return np.tensordot(self.gap_loadings.astype(auxiliary.dtype), bounded_exp(auxiliary), 1)

    def moments(self, predictor: Predictor) -> Floats:
        """Each level's chance, as a product: a difference would lose a small one."""
        odds = bounded_exp(predictor.eta - self.cut_points(predictor.auxiliary))
        below = 1 / (1 + odds)
        above = odds * below
        between = above[:-1] * below[1:] * -np.expm1(-bounded_exp(predictor.auxiliary))
        return np.concatenate([below[:1], between, above[-1:]])

    def from_moments(self, moments: Floats) -> Predictor:
        shares = np.maximum(moments, _TINY)
        cuts = np.log(np.cumsum(shares, axis=0)[:-1] / np.cumsum(shares[::-1], axis=0)[-2::-1])
        gaps = np.maximum(np.diff(cuts, axis=0), 1e-12)
        return Predictor(-np.tensordot(self.weights, cuts, 1), np.log(gaps))

    def log_density(self, predictor: Predictor, response: Response) -> Floats:
        level = response.value.astype(np.intp)
        own = np.arange(len(level)) if predictor.auxiliary.shape[1] > 1 else 0
        cuts = np.pad(
            self.cut_points(predictor.auxiliary),
            ((1, 1), (0, 0), (0, 0)),
            constant_values=((-1e3, 1e3), (0, 0), (0, 0)),
        )
        lower, upper = cuts[level, own], cuts[level + 1, own]
        spread = (1 + bounded_exp(lower - predictor.eta)) * (1 + bounded_exp(predictor.eta - upper))
        return np.asarray(
            np.log(-np.expm1(-np.diff(cuts, axis=0) - _TINY))[level, own] - np.log(spread)
        )

    def curvature(self, eta: Floats, auxiliary: Floats, response: Response) -> Curvature:
        """Fisher's information, from how each level's chance moves with the cut points about it."""
        logits = eta[:, None] - self.cut_points(auxiliary)
        heights = risk_of(logits) * risk_of(-logits)
        shares = self.moments(Predictor(eta[:, None], auxiliary[:, None, None]))[:, :, 0].T
        weights = response.weight[:, None] / np.maximum(shares, 1e-12)
        own = heights**2 * (weights[:, :-1] + weights[:, 1:])
        neighbours = -heights[:, :-1] * heights[:, 1:] * weights[:, 1:-1]
        row_sums = own + np.pad(neighbours, ((0, 0), (1, 0))) + np.pad(neighbours, ((0, 0), (0, 1)))
        between = np.diag(neighbours.sum(axis=0), 1)
        by_gap = self.gap_loadings * np.exp(auxiliary)
        by_cut = np.diag(own.sum(axis=0)) + between + between.T
        return Curvature(
            np.maximum(row_sums.sum(axis=1), 0), -row_sums @ by_gap, by_gap.T @ by_cut @ by_gap
        )

    def simulate(
        self, predictor: Predictor, response: Response, rng: np.random.Generator
    ) -> Floats:
        latent = rng.logistic(predictor.eta)
        return np.asarray((latent > self.cut_points(predictor.auxiliary)).sum(axis=0), float)

    def expected(self, predictor: Predictor, at: float) -> Levels:
        return Levels(self, predictor, int(at))

    def measures(self, outcome: Outcome, at: float) -> Measures:
        def superiority(treated: Levels, control: Levels) -> Floats:
            earlier, later = np.zeros_like(control.level), np.zeros_like(control.level)
            for own, other in zip(treated.shares, control.shares, strict=True):
                later = later + own * (earlier + other / 2)
                earlier = earlier + other
            return np.asarray(1 - later if outcome.harmful else later)

        name = "Chance of doing better"
        does_better = Measure(
            "superiority",
            name,
            superiority,
            "share",
            null=0.5,
            reach=(0, 1),
            unit="%",
            factor=100.0,
            is_costly=True,
        )
        return Measures((*risk_measures(outcome.harmful), does_better))

    def shift_to(self, predictor: Predictor, level: float, at: float) -> Floats:
        return np.asarray(np.log(level / (1 - level) / self.expected(predictor, at).odds))

    def crude(self, response: Response, at: float) -> Crude:
        return crude_share(response.patients[response.value >= at].sum(), response.patients.sum())

    @property
    def stored_ats(self) -> tuple[float, ...]:
        return tuple(float(n) for n in range(1, self.slots + 2))

    def tally(self, values: Floats, response: Response) -> tuple[Floats, Floats]:
        return (values >= self.at).astype(float), response.total

    def own_levels(self, response: Response, at: float) -> tuple[Floats, Floats]:
        return (response.value >= at).astype(float), response.weight

    def read_at(self, given: float | str | None, outcome: Outcome) -> float:
        if given is None:
            return self.at
        names = {outcome.labels.get(level, level): n for n, level in enumerate(outcome.levels)}
        names |= {level: n for n, level in enumerate(outcome.levels)}
        position = {level_key(name): n for name, n in names.items()}.get(level_key(as_label(given)))
        if position is None:
            raise EffectLensError(unknown("level", str(as_label(given)), names))
        if position == 0:
            raise EffectLensError(
                f"Every patient is at the level {outcome.levels[0]!r} or a later one. Ask for another."
            )
        return float(position)

    def at_phrase(self, at: float, outcome: Outcome) -> str:
        level = outcome.levels[int(at)]
        name = outcome.labels.get(level, level)
        if at == len(outcome.levels) - 1:
            return f"“{name}”"
        return f"“{name}” or {'worse' if outcome.harmful else 'better'}"

    def method(self, outcome: Outcome) -> list[str]:
        return [
            "The gaps between cut points could differ by treatment, so odds need not be proportional."
        ]

    def classes(self, response: Response) -> Floats:
        events = response.patients * (response.value >= self.at)
        return np.column_stack([events, response.patients - events])

    def observed_curve(self, response: Response) -> ObservedCurve:
        counts = np.bincount(response.value.astype(np.intp), response.patients, self.slots + 2)
        ats = 1.0 + np.flatnonzero(np.diff(merged_bins(counts[:, None])))
        return ObservedCurve(
            ats=ats.tolist(), risks=[rounded(self.crude(response, at).value, 4) for at in ats]
        )

    def statistics(
        self, values: Floats, predictor: Predictor, response: Response
    ) -> list[Statistic]:
        """Where odds are not proportional, the model misplaces patients at an end of the scale."""
        score = predictor.eta.mean(axis=1)
        is_high = score > np.median(score)
        if not self.slots or not is_high.any():
            return []
        ends = (("first", values == 0), ("last", values == self.slots + 1))
        return [
            Statistic(
                f"Share at the {end} level: upper half of predictions less lower",
                there[is_high].mean(axis=0) - there[~is_high].mean(axis=0),
                0.05,
                _UNEVEN,
            )
            for end, there in ends
        ]
