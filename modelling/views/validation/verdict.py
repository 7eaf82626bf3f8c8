"""A validation's verdict, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...effects.validation.findings import Finding
from .. import words
from ..comparison import Comparison

_OF_LEVEL, _OF_BENEFIT = ("intercept", "slope", "bend"), ("benefit", "benefit_slope")
_FAR_OFF = 3
"""Events this many times too many or too few suggest another unit of time."""


def two_places(value: float) -> str:
    return words.fixed(value, 2)


def ranged(found: Finding, show: words.Format) -> str:
    return f"{show(found.observed)} ({show(found.lower)} to {show(found.upper)})"


@dataclass(frozen=True)
class Verdict:
    comparison: Comparison
    findings: Sequence[Finding]

    @cached_property
    def overall(self) -> dict[str, Finding]:
        return {found.measure: found for found in self.findings if found.part == "overall"}

    @property
    def holds(self) -> bool:
        """Whether no check fails."""
        return not self._with("fails", *self.overall)

    @property
    def lead(self) -> str:
        if self._with("fails", *_OF_LEVEL):
            both = " and benefits" if self._with("fails", *_OF_BENEFIT) else ""
            return f"No. The predicted {self._levels}{both} do not hold for these patients."
        if not self.holds:
            return "No. The predicted benefit does not hold for these patients."
        if self.result("intercept") in (None, "unsure"):
            return "Too soon to say. No fault was found, but a large one could have been missed."
        if self.result("benefit") in ("holds", "slight"):
            return f"Yes. The predicted {self._levels} and the average benefit hold for these patients."
        rest = (
            "There are too few of them to confirm the size of the benefit."
            if "benefit" in self.overall
            else "The benefit was not checked."
        )
        return f"The predicted {self._levels} hold for these patients. {rest}"

    @property
    def reasons(self) -> list[str]:
        """A sentence or two on each fault, and on what could not be told."""
        said = [self._fault(key) for key in self._with("fails", *self.overall)]
        said += [
            f"Too slight to matter: {words.in_sentence(self._fault(key))}"
            for key in self._with("slight", *self.overall)
        ]
        if (order := self.overall.get("c_index")) and order.upper < 0.5:
            column = self.comparison.endpoint.outcome.column
            said.append(
                f"The predictions run backwards. Check that {column!r} is coded as in the trial."
            )
        outcome, ratio = self.comparison.endpoint.outcome, self.overall.get("ratio")
        if outcome.time and ratio and not (ratio.lower < _FAR_OFF and ratio.upper > 1 / _FAR_OFF):
            said.append(f"Check that {outcome.time!r} is in the same unit as in the trial.")
        for check, name in (("intercept", self._levels.removesuffix("s")), ("benefit", "benefit")):
            found = self.overall.get(check)
            is_passed = found and found.result in ("holds", "unsure")
            if found and is_passed and not found.lower <= (found.expected or 0) <= found.upper:
                said.append(
                    f"The observed {name} is off the prediction, but by no more than chance and "
                    "the fit's own uncertainty allow."
                )
        vague = {
            "slope": f"whether the {self._levels} are spread rightly between patients",
            "benefit": "whether the benefit is of the predicted size",
            "benefit_slope": "whether those predicted to gain more do so",
        }
        if open_questions := [vague[key] for key in self._with("unsure", *vague)]:
            said.append(f"These data cannot tell {', nor '.join(open_questions)}.")
        return said

    def result(self, measure: str) -> str | None:
        return self.overall[measure].result if measure in self.overall else None

    @property
    def _levels(self) -> str:
        endpoint = self.comparison.endpoint
        return f"{endpoint.measures.control.name.lower()}s"

    def _with(self, result: str, *measures: str) -> list[str]:
        return [measure for measure in measures if self.result(measure) == result]

    def _fault(self, measure: str) -> str:
        found, measures = self.overall[measure], self.comparison.measures
        is_above = found.observed > (found.expected or 0)
        side = "low" if is_above else "high"
        if measure in ("intercept", "benefit"):
            is_level = measure == "intercept"
            seen = self.overall["level"] if is_level else found
            show = words.with_unit(measures.control if is_level else measures.difference)
            what = (
                f"The predicted {self._levels} are too {side}"
                if is_level
                else f"The benefit of {self.comparison.treated} is {'larger' if is_above else 'smaller'} than predicted"
            )
            return f"{what}: {show(seen.observed)} was observed where {show(seen.expected or 0)} was expected."
        slope = f"The slope is {ranged(found, two_places)}, and should be 1."
        more = "more" if is_above else "less"
        return {
            "slope": f"Patients' {self._levels} differ {more} than predicted. {slope}",
            "bend": f"The predicted {self._levels} are too {side} at both ends, relative to the middle.",
            "benefit_slope": f"The benefit differs {more} between patients than predicted. {slope}",
        }[measure]
