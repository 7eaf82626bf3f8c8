"""The two arms being compared, and how each measure between them is shown."""

from dataclasses import dataclass
from typing import NamedTuple

from ..effects.contrasts import Pair, find_pair
from ..figures.theme import series_colour
from ..model.ladder import CONSTANT, DESCRIPTIONS, INTERACTION
from ..model.stored_fit import StoredFit
from ..model.summaries import AverageEffect
from . import words
from .controls import Choice


class Scale(NamedTuple):
    name: str
    axis: str
    factor: float
    """From the probability scale to the axis."""
    show: words.Format
    no_effect: float
    unit: str = ""


SCALES = {
    "ARR": Scale(
        "Absolute risk reduction", "ARR (percentage points)", 100, words.points, 0, " points"
    ),
    "RR": Scale("Risk ratio", "Risk ratio", 1, words.ratio, 1),
    "OR": Scale("Odds ratio", "Odds ratio", 1, words.ratio, 1),
}


def model_phrases(fit: StoredFit) -> dict[str, str]:
    """The models that answer on the pages, as a sentence names them."""
    study = fit.study
    named = [study.covariate_label(name) for name in study.models.modifiers]
    phrases = {CONSTANT: "the model with one odds ratio for everyone"}
    if named:
        phrases[CONSTANT] = (
            f"the model in which the odds ratio varies only with {words.listed(named)}"
        )
    if INTERACTION in fit.models:
        phrases[INTERACTION] = "the model in which the odds ratio varies by patient"
    return phrases


def model_title(fit: StoredFit, model: str) -> str:
    if model == CONSTANT and fit.study.models.modifiers:
        return "Named modifiers only"
    return DESCRIPTIONS.get(model, model)


def arm_colour(fit: StoredFit, arm: int) -> str:
    """The study's own comparison takes the first two colours, whichever arms are on show."""
    first = find_pair(fit)
    order = [*first, *(n for n in range(len(fit.record.arms)) if n not in first)]
    return series_colour(order.index(arm))


def model_control(fit: StoredFit) -> Choice:
    options = {name: model_title(fit, name) for name in model_phrases(fit)}
    return Choice("Model", fit.record.default_model, options)


@dataclass(frozen=True)
class Comparison:
    fit: StoredFit
    pair: Pair
    is_unnamed: bool = False
    """For rows that each compare their own arms."""

    def _label(self, side: int) -> str:
        if self.is_unnamed:
            return ("treatment", "control")[side]
        return self.fit.study.arm_label(self.fit.record.arms[self.pair[side]])

    @property
    def treated(self) -> str:
        return self._label(0)

    @property
    def control(self) -> str:
        return self._label(1)

    @property
    def arms(self) -> list[tuple[str, str, str]]:
        """Each arm's risk measure, name and colour, the control first."""
        treated, control = (arm_colour(self.fit, arm) for arm in self.pair)
        return [("risk_control", self.control, control), ("risk_treated", self.treated, treated)]

    @property
    def gain_sign(self) -> int:
        """The sign of an ARR that favours the treated arm."""
        return 1 if self.fit.study.outcome.harmful else -1

    @property
    def risk_word(self) -> str:
        return "Risk" if self.fit.study.outcome.harmful else "Chance"

    def favoured(self, measure: str) -> tuple[str, str]:
        """The arm that low values favour, and the arm that high values do."""
        high_is_treated = (measure == "ARR") == (self.gain_sign > 0)
        return (self.control, self.treated) if high_is_treated else (self.treated, self.control)

    def sides(self, measure: str) -> str:
        return words.sides(*self.favoured(measure))

    def does_better(self, average: AverageEffect) -> float:
        """The probability that the treated arm does, over the trial."""
        return average.probability_lower if self.gain_sign > 0 else 1 - average.probability_lower

    def measure_rows(self) -> list[tuple[str, str, words.Format]]:
        """Each measure, its name in a table and its format."""
        risks = [(m, f"{self.risk_word} with {name} (%)", words.points) for m, name, _ in self.arms]
        return [*risks, *((m, scale.axis, scale.show) for m, scale in SCALES.items())]
