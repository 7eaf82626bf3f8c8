"""Time to an event: a hazard that is constant on intervals, with censoring and competing events."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from ..arrays import Codes, Floats, Mask
from ..disclosure import (
    SMALLEST_COUNT,
    coarse_floor,
    held_in,
    merged_bins,
    rounded,
    weighted_quantiles,
)
from ..errors import EffectLensError
from ..study.response import CENSORED, COMPETING, EVENT, Response
from ..study.spec import Outcome
from .base import (
    Crude,
    Curvature,
    Family,
    ObservedCurve,
    Predictor,
    Profile,
    Words,
    bounded_exp,
    chance_of,
    read_time,
)
from .durations import days_in, duration, round_duration
from .incidence import cumulative_incidence, pseudo_values
from .measures import Measure, Measures, of_each_arm, ratio, risk_measures

_MOST_INTERVALS = 16
_EVENTS_PER_INTERVAL = 8
_FEW_AT_RISK, _FEW_SHARE = 10, 0.025
"""Nothing is answered once fewer patients remain than the larger of this count and this share."""
_USUAL_SHARE = 0.2
"""The default time is one that this share of patients were still followed to."""
_CURVE_STEPS = 60
_STORED_TIMES = 8
_CLEAR = 0.99
_TINY = 1e-300
_LONGEST_IN_DAYS = 731


class Course(NamedTuple):
    """What has become of a patient by some time."""

    risk: Floats
    competing: Floats
    """The chance that a competing event came first."""
    free: Floats
    """The chance of neither."""
    mean_time: Floats
    """The expected time spent free of both: the restricted mean survival time."""


@dataclass(frozen=True)
class Survival:
    """The expected values by time `at`. Each is worked out when it is first read."""

    family: TimeToEvent
    predictor: Predictor
    at: float

    @cached_property
    def course(self) -> Course:
        return next(self.family.courses(self.predictor, np.array([self.at])))

    @cached_property
    def hazard(self) -> Floats:
        """The event's cumulative hazard."""
        return np.asarray(self.family.cumulative_hazards(self.predictor, np.array([self.at]))[0])

    @cached_property
    def level(self) -> Floats:
        return self.course.risk if self.predictor.rival else chance_of(self.hazard)

    @cached_property
    def odds(self) -> Floats:
        if self.predictor.rival:
            return self.level / np.maximum(self.course.free + self.course.competing, 1e-16)
        return self.level * bounded_exp(self.hazard)


class TimeToEvent(Family):
    """The auxiliary parameters are the intervals' log hazards, relative to `rate`."""

    kind: Literal["time"] = "time"
    cuts: tuple[float, ...]
    """Where one interval ends and the next begins. The last has no end."""
    horizon: float
    """Beyond it, too few patients were followed."""
    rate: float
    """Events per unit of time in the whole trial, roughly. Priors are about it."""

    words: ClassVar[Words] = Words(
        "regression on a piecewise constant hazard", "hazard ratio", "HR", "log hazard", "risk"
    )

    @classmethod
    def learn(cls, outcome: Outcome, response: Response) -> Self:
        times, patients = _times(response), response.patients
        few = min(max(_FEW_AT_RISK, _FEW_SHARE * patients.sum()), patients.sum() / 2)
        horizon = _reached_by(few, times, patients)
        if horizon <= 0:
            raise EffectLensError(f"column {outcome.time!r}: too few patients have any follow-up.")
        events = patients * (response.value == EVENT)
        usual = _reached_by(max(few, _USUAL_SHARE * patients.sum()), times, patients) or horizon
        family = cls(
            cuts=_cuts(times, events, horizon),
            horizon=horizon,
            rate=rounded(max(events.sum(), 1.0) / float(held_in(times, patients) @ patients), 2),
            at=round_duration(usual, outcome.time_unit),
        )
        return family.model_copy(update={"at": family.read_at(outcome.at, outcome)})

    @property
    def slots(self) -> int:
        return len(self.cuts) + 1

    @property
    def profiles(self) -> list[Profile]:
        walk = centred_walk(self.slots)
        return [
            Profile("log hazard over time", walk, "baseline_scale"),
            Profile("effect over time", walk, "departure_scale", by_treatment=True),
        ]

    def interval_of(self, times: Floats) -> Codes:
        return np.searchsorted(self.cuts, times)

    def exposure(self, times: Floats) -> Floats:
        """The time spent in each interval, multiplied by `rate`: times by intervals."""
        starts = np.array([0, *self.cuts])
        return np.asarray(
            self.rate * np.clip(times[:, None] - starts, 0, np.diff(starts, append=np.inf))
        )

    def cumulative_hazards(self, predictor: Predictor, times: Floats) -> Floats:
        """Times by rows by draws."""
        reached = int(self.interval_of(times).max()) + 1
        spans = self.exposure(times)[:, :reached].astype(predictor.eta.dtype)
        baseline = np.tensordot(spans, bounded_exp(predictor.auxiliary[:reached]), 1)
        return np.asarray(baseline * bounded_exp(predictor.eta))

    def _hazard_met(self, predictor: Predictor, response: Response) -> Floats:
        """Each row's cumulative hazard over its own follow-up."""
        exposure, hazards = self.exposure(_times(response)), bounded_exp(predictor.auxiliary)
        is_shared = hazards.shape[1] == 1
        met = exposure @ hazards[:, 0] if is_shared else np.einsum("rs,srd->rd", exposure, hazards)
        return np.asarray(met * bounded_exp(predictor.eta))

    def log_density(self, predictor: Predictor, response: Response) -> Floats:
        density, rows = (
            -self._hazard_met(predictor, response),
            np.flatnonzero(response.value == EVENT),
        )
        own = rows if predictor.auxiliary.shape[1] > 1 else 0
        baseline = predictor.auxiliary[self.interval_of(_times(response)[rows]), own]
        density[rows] += predictor.eta[rows] + baseline + np.log(self.rate)
        return density

    def curvature(self, eta: Floats, auxiliary: Floats, response: Response) -> Curvature:
        by_interval = self.exposure(_times(response)) * bounded_exp(auxiliary)
        by_interval *= (response.weight * bounded_exp(eta))[:, None]
        return Curvature(by_interval.sum(axis=1), by_interval, np.diag(by_interval.sum(axis=0)))

    def simulate(
        self, predictor: Predictor, response: Response, rng: np.random.Generator
    ) -> Floats:
        """Counts of events over each row's own follow-up, which stand in for times that it hides."""
        return np.asarray(
            rng.poisson(np.minimum(self._hazard_met(predictor, response), 1e6)), float
        )

    def courses(self, predictor: Predictor, times: Floats) -> Iterator[Course]:
        """At each of these rising times, exactly, interval by interval."""
        causes = [predictor, *([predictor.rival] if predictor.rival else [])]
        scales = [self.rate * bounded_exp(cause.eta) for cause in causes]
        none = np.zeros_like(predictor.eta)
        risk, competing, free, mean_time, start = none, none, none + 1, none, 0.0
        for end in np.union1d(times, [cut for cut in self.cuts if cut < times[-1]]).tolist():
            slot = int(np.searchsorted(self.cuts, end))
            own, *rival = (
                scale * bounded_exp(cause.auxiliary[slot])
                for scale, cause in zip(scales, causes, strict=True)
            )
            total = own + rival[0] if rival else own
            lost = free * chance_of(total * (end - start))
            lived = lost / total
            risk, mean_time, free, start = risk + own * lived, mean_time + lived, free - lost, end
            if rival:
                competing = competing + rival[0] * lived
            if end in times:
                yield Course(risk, competing, free, mean_time)

    def expected(self, predictor: Predictor, at: float) -> Survival:
        return Survival(self, predictor, at)

    def measures(self, outcome: Outcome, at: float) -> Measures:
        unit, factor = outcome.time_unit or "", 1.0
        if (days := days_in(unit)) and days >= 1:
            is_long = at * days > _LONGEST_IN_DAYS
            unit, factor = (
                ("months", days / (days_in("months") or 1)) if is_long else ("days", days)
            )
        shown: dict[str, Any] = {
            "scale": "amount",
            "unit": unit,
            "factor": factor,
            "is_costly": True,
        }
        shown |= {"size": at * factor / 10, "days": days}
        return Measures(
            (
                *risk_measures(outcome.harmful),
                ratio("HR", "Hazard ratio", lambda arm: arm.hazard, outcome.harmful),
                *of_each_arm(
                    "RMST",
                    "Mean time free of it",
                    lambda arm: arm.course.mean_time,
                    reach=(0, at),
                    **shown,
                ),
                Measure(
                    "RMST_difference",
                    "Time gained" if outcome.harmful else "Added time to wait",
                    lambda treated, control: treated.course.mean_time - control.course.mean_time,
                    better=1 if outcome.harmful else -1,
                    reach=(-at, at),
                    **shown,
                ),
                *_competing_measures(outcome),
            )
        )

    @property
    def _ends(self) -> Floats:
        return np.array([*self.cuts, self.horizon])

    def moments(self, predictor: Predictor) -> Floats:
        """At each interval's end: the chance of being free, of the event and of any competing one."""
        risk, competing, free, _ = zip(*self.courses(predictor, self._ends), strict=True)
        return np.array([*free, *risk, *(competing if predictor.rival else ())])

    def from_moments(self, moments: Floats) -> Predictor:
        free, *incidences = np.split(moments, len(moments) // self.slots)
        lost = [np.maximum(np.diff(each, axis=0, prepend=0), _TINY) for each in incidences]
        widths = self.rate * np.diff(self._ends, prepend=0)[:, None, None]
        total = np.log1p(sum(lost) / np.maximum(free, 1e-16)) / widths
        eta = np.zeros(moments.shape[1:])
        own, *rival = (Predictor(eta, np.log(total * each / sum(lost) + _TINY)) for each in lost)
        return own._replace(rival=rival[0] if rival else None)

    def shift_to(self, predictor: Predictor, level: float, at: float) -> Floats:
        """With no competing event the first step is exact."""
        wanted = -np.log1p(-level)
        shift = np.log(wanted / self.expected(predictor, at).hazard)
        for _ in range(200 if predictor.rival else 0):
            reached = np.minimum(self.expected(predictor.shifted(shift), at).level, 1 - 1e-12)
            step = np.log(wanted / -np.log1p(-reached))
            shift = shift + step
            if np.abs(step).max() < 1e-6:
                break
        return np.asarray(shift)

    def crude(self, response: Response, at: float) -> Crude:
        risk, variance = cumulative_incidence(response, np.array([at]))
        return Crude(float(risk[0]), float(variance[0]))

    @property
    def stored_ats(self) -> tuple[float, ...]:
        """The default time, and others with about as many events between each two."""
        places = np.linspace(0, self.slots, _STORED_TIMES + 1)[1:]
        times = np.interp(places, np.arange(self.slots + 1), np.append(0, self._ends))
        return tuple(np.union1d(times, self.at).tolist())

    def levels(self, predictor: Predictor, ats: Floats) -> Floats:
        if predictor.rival:
            return np.array([course.risk for course in self.courses(predictor, ats)])
        return chance_of(self.cumulative_hazards(predictor, ats))

    def as_simulated(self, response: Response) -> Floats:
        return np.asarray(response.value == EVENT, float)

    def tally(self, values: Floats, response: Response) -> tuple[Floats, Floats]:
        return values, _times(response) / self.at

    def tally_name(self, outcome: Outcome) -> str:
        return f"Events per 100 patients in {duration(self.at, outcome.time_unit)} at risk"

    def own_levels(self, response: Response, at: float) -> tuple[Floats, Floats]:
        times = _times(response)
        is_censored = ((response.value == CENSORED) & (times < at)).any()
        if is_censored and response.patients @ (times >= at) < _FEW_AT_RISK:
            return np.full(len(response), np.nan), response.weight
        return pseudo_values(response, at), response.weight

    def read_at(self, given: float | str | None, outcome: Outcome) -> float:
        if given is None:
            return self.at
        if (time := read_time(given)) > self.horizon:
            raise EffectLensError(
                f"Too few patients were followed for {duration(time, outcome.time_unit)}. "
                f"Ask for a time up to {self.horizon:g}."
            )
        return time

    def at_phrase(self, at: float, outcome: Outcome) -> str:
        return f"by {duration(at, outcome.time_unit)}"

    def cautions(
        self, predictors: tuple[Predictor, Predictor], arms: tuple[str, str], outcome: Outcome
    ) -> list[str]:
        """Where the curves cross, or the arm that does better has more competing events."""
        times = np.union1d(self._ends, self.at)
        by_arm = [np.array(list(self.courses(each, times)))[:, :2, 0] for each in predictors]
        now, gaps, found = int(np.searchsorted(times, self.at)), by_arm[0] - by_arm[1], []
        more = int(np.median(gaps[now, 0]) < 0)  # The arm with more events by the default time.
        sign, fewer = 1 - 2 * more, 1 - more

        def both(time: int, cause: int) -> str:
            risks = (
                f"{np.median(by_arm[arm][time, cause]):.0%} with {arms[arm]}"
                for arm in (fewer, more)
            )
            return f"{self.at_phrase(times[time], outcome)} its risk is {' and '.join(risks)}"

        if len(crossed := np.flatnonzero((sign * gaps[:, 0] < 0).mean(axis=1) > _CLEAR)):
            widest = crossed[np.argmin(sign * np.median(gaps[crossed, 0], axis=1))]
            found.append(
                f"The effect changes sign with time. Over the whole trial, {outcome.name} is rarer with "
                f"{arms[fewer]} {self.at_phrase(self.at, outcome)}, but {both(widest, 0)}."
            )
        if (sign * gaps[now, 1] < 0).mean() > _CLEAR:
            found.append(
                f"With {arms[fewer]}, more patients first have {outcome.competing_name}, which rules the "
                f"event out: over the whole trial, {both(now, 1)}. Fewer events may then be no benefit."
            )
        return found

    def method(self, outcome: Outcome) -> list[str]:
        hazard = (
            f"The hazard was constant on {self.slots} intervals, cut at quantiles of the event times. Its "
            "logarithm followed a random walk, and so did the log hazard ratio, about its mean."
        )
        competing = (
            f"Competing events ({outcome.competing_name}) had a hazard of their own, and risks are "
            "cumulative incidences."
        )
        return [hazard, competing] if outcome.competing else [hazard]

    def classes(self, response: Response) -> Floats:
        events = response.patients * (response.value == EVENT)
        return np.column_stack([events, response.patients - events])

    @property
    def round_times(self) -> Floats:
        """A few evenly spaced times from 0, of which the default time is one."""
        step = self.at / next(
            n
            for n in (5, 4, 3, 2, 1, 0.5, 0.2, 0.1, self.at / self.horizon)
            if n * self.horizon / self.at <= 9
        )
        return np.asarray(step * np.arange(int(self.horizon / step + 1e-9) + 1), float)

    def observed_curve(self, response: Response) -> ObservedCurve:
        times, patients = _times(response), response.patients
        grid = np.union1d(np.linspace(0, self.horizon, _CURVE_STEPS + 1)[1:], self.cuts)
        grid = grid[grid <= times.max()]
        steps = np.bincount(
            np.searchsorted(grid, times), patients * (response.value == EVENT), len(grid) + 1
        )[:-1]
        is_last_of_run = np.diff(merged_bins(steps[:, None]), append=-1) != 0
        ats = grid[is_last_of_run & (steps.sum() >= SMALLEST_COUNT)]
        later = [(time, patients @ (times >= time)) for time in self.round_times[1:]]
        return ObservedCurve(
            ats=[rounded(at, 6) for at in ats],
            risks=[rounded(risk, 3) for risk in cumulative_incidence(response, ats)[0]],
            at_risk=[
                (0, int(patients.sum())),
                *((t, SMALLEST_COUNT * round(n / SMALLEST_COUNT)) for t, n in later),
            ],
        )

    def ordering(self, response: Response) -> tuple[Floats, Mask]:
        """Harrell's rule: an event outranks those still followed then, and those spared it for good."""
        rank = 2.0 * np.unique(_times(response), return_inverse=True)[1] + (
            response.value == CENSORED
        )
        return np.where(
            response.value == COMPETING, -rank.max() - 1, -rank
        ), response.value == EVENT

    def rival_response(self, response: Response) -> Response | None:
        is_competing = response.value == COMPETING
        if not is_competing.any():
            return None
        return replace(response, value=np.where(is_competing, EVENT, CENSORED))


def _competing_measures(outcome: Outcome) -> tuple[Measure, ...]:
    """A treatment can prevent the event by causing what competes with it, so that is shown too."""
    if not outcome.competing:
        return ()
    shown: dict[str, Any] = {"scale": "share", "factor": 100.0, "is_costly": True}
    name = f"risk of {outcome.competing_name} first"
    difference = Measure(
        "competing_difference",
        f"Added {name}",
        lambda treated, control: treated.course.competing - control.course.competing,
        better=-1,
        reach=(-1, 1),
        unit="points",
        **shown,
    )
    each = of_each_arm(
        "competing",
        "R" + name[1:],
        lambda arm: arm.course.competing,
        reach=(0, 1),
        unit="%",
        **shown,
    )
    return (*each, difference)


def centred_walk(steps: int) -> Floats:
    """A random walk's principal components, scaled so that its root mean square is 1."""
    waves = np.arange(1, steps)
    columns = np.cos(np.pi * np.outer(np.arange(steps) + 0.5, waves) / steps)
    columns /= np.sin(np.pi * waves / (2 * steps))
    return np.asarray(columns / (np.sqrt((columns**2).sum() / steps) or 1))


def _times(response: Response) -> Floats:
    assert response.time is not None
    return response.time


def _reached_by(count: float, times: Floats, patients: Floats) -> float:
    """A round time to which this many patients were followed."""
    order = np.argsort(-times)
    last = times[order][np.searchsorted(np.cumsum(patients[order]), count)]
    return coarse_floor(float(last), times, patients)


def _cuts(times: Floats, events: Floats, horizon: float) -> tuple[float, ...]:
    """At rounded quantiles of the event times, with several events in every interval."""
    count = int(min(events.sum() // _EVENTS_PER_INTERVAL, _MOST_INTERVALS))
    if count < 2:
        return ()
    seen = events > 0
    quantiles = weighted_quantiles(times[seen], events[seen], np.arange(1, count) / count)
    cuts = np.unique([coarse_floor(x, times[seen], events[seen]) for x in quantiles])
    cuts = cuts[(cuts > 0) & (cuts < horizon)]
    held = np.bincount(np.searchsorted(cuts, times), events, len(cuts) + 1)
    return tuple(cuts[np.diff(merged_bins(held[:, None], SMALLEST_COUNT)) > 0].tolist())
