"""An outcome at one time or level: what a question is about."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ..arrays import Floats
from ..errors import EffectLensError
from ..study.response import Response
from ..study.spec import Outcome
from .base import Crude, Family, Predictor
from .measures import Draws, Measures

type Predictors = tuple[Predictor, Predictor]
"""The treated arm's, then the control's."""


@dataclass(frozen=True)
class Endpoint:
    family: Family
    outcome: Outcome
    at: float

    @classmethod
    def of(cls, family: Family, outcome: Outcome, at: float | str | None = None) -> Self:
        """At the time or level that a user names, or else at the study's own."""
        return cls(family, outcome, family.read_at(at, outcome))

    @cached_property
    def measures(self) -> Measures:
        return self.family.measures(self.outcome, self.at)

    @property
    def is_event(self) -> bool:
        """Whether each arm's level is a risk, so that patients can be counted."""
        return self.measures.control.scale == "share"

    @property
    def phrase(self) -> str:
        """Such as "by 5 years"; empty where there is no time or level to choose."""
        return self.family.at_phrase(self.at, self.outcome)

    @property
    def description(self) -> str:
        """A sentence, after a space, on what a table's numbers are for; empty if that goes without saying."""
        if not self.phrase:
            return ""
        if not self.is_event:
            return f" {self.measures.control.name}s are per patient {self.phrase}."
        has_times = any(measure.scale == "amount" for measure in self.measures.values())
        unit = (
            f" Times are in {self.outcome.time_unit or 'the unit of the data'}."
            if has_times
            else ""
        )
        return f" The event is {self.heading}.{unit}"

    @property
    def heading(self) -> str:
        """Such as "Death by 5 years", with the study's horizon if the name leaves that out."""
        name, horizon = self.outcome.name, self.outcome.horizon
        if horizon and horizon.casefold() not in name.casefold():
            name = f"{name} ({horizon})"
        if not (self.is_event and self.phrase):
            return name
        return f"{name}{':' if self.outcome.levels else ''} {self.phrase}"

    def expected(self, predictor: Predictor) -> Any:
        return self.family.expected(predictor, self.at)

    def level(self, predictor: Predictor) -> Floats:
        """The risk, mean or rate."""
        level: Floats = self.expected(predictor).level
        return level

    def crude(self, response: Response) -> Crude:
        return self.family.crude(response, self.at)

    def compare(self, predictors: Predictors, keys: Iterable[str] | None = None) -> Draws:
        """Every measure, or only some, each within a draw."""
        treated, control = map(self.expected, predictors)
        return {key: self.measures[key].compute(treated, control) for key in keys or self.measures}

    def anchored(self, predictors: Predictors, control_level: float | None) -> Predictors:
        """Both arms moved alike, so that the control's risk, mean or rate is the one given."""
        if control_level is None:
            return predictors
        (low, high), name = self.measures.control.reach, self.family.words.level
        if not low < control_level < high:
            allowed = (
                "lie between 0 and 1, such as 0.08"
                if self.is_event
                else "be a number" + (" above 0" if low == 0 else "")
            )
            raise EffectLensError(f"The control {name} must {allowed}.")
        treated, control = predictors
        shift = self.family.shift_to(control, control_level, self.at)
        return treated.shifted(shift), control.shifted(shift)
