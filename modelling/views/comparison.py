"""The two arms being compared, and how each measure between them is shown."""

from dataclasses import dataclass
from functools import cached_property

from ..effects.contrasts import Pair, arm_sets, find_pair
from ..effects.other_factors import other_factors
from ..families.endpoint import Endpoint
from ..families.measures import Measure, Measures
from ..figures.theme import series_colour
from ..model.ladder import CONSTANT, DESCRIPTIONS, INTERACTION
from ..model.stored_fit import StoredFit
from ..model.summaries import AverageEffect
from ..study.factorial import margins
from . import words
from .controls import Choice, Controls


def model_phrases(fit: StoredFit) -> dict[str, str]:
    """The models that answer on the pages, as a sentence names them."""
    study, effect = fit.study, fit.family.words.effect
    named = [study.covariate_label(name) for name in study.models.modifiers]
    phrases = {CONSTANT: f"the model with one {effect} for everyone"}
    if named:
        phrases[CONSTANT] = (
            f"the model in which the {effect} varies only with {words.listed(named)}"
        )
    if INTERACTION in fit.models:
        phrases[INTERACTION] = f"the model in which the {effect} varies by patient"
    return phrases


def model_title(fit: StoredFit, model: str) -> str:
    if model == CONSTANT and fit.study.models.modifiers:
        return "Named modifiers only"
    return DESCRIPTIONS.get(model, model).format(effect=fit.family.words.effect)


def arm_colour(fit: StoredFit, arm: int) -> str:
    """The study's own comparison takes the first two colours, whichever arms are on show."""
    first = find_pair(fit)
    order = [*first, *(n for n in range(len(fit.record.arms)) if n not in first)]
    return series_colour(order.index(arm))


def model_control(fit: StoredFit) -> Choice:
    options = {name: model_title(fit, name) for name in model_phrases(fit)}
    return Choice("Model", fit.record.default_model, options)


def arm_controls(fit: StoredFit) -> Controls:
    """`treated` and `control`, starting from the study's own comparison."""
    sets = {fit.record.arms[arm]: n for n, each in enumerate(arm_sets(fit)) for arm in each}
    arms = {arm: fit.study.arm_label(arm) for arm in sets}
    treated, control = (fit.record.arms[arm] for arm in find_pair(fit))
    return {
        "treated": Choice("Treatment", treated, arms, sets),
        "control": Choice("Compared with", control, arms, sets),
    }


@dataclass(frozen=True)
class Comparison:
    fit: StoredFit
    pair: Pair
    at: float | str | None = None
    """The time or level, as a user names it; the study's own by default."""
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

    @cached_property
    def endpoint(self) -> Endpoint:
        return self.fit.endpoint(self.at)

    @property
    def measures(self) -> Measures:
        return self.endpoint.measures

    @property
    def arms(self) -> list[tuple[Measure, str, str]]:
        """Each arm's risk, mean or rate, with its name and colour; the control first."""
        treated, control = (arm_colour(self.fit, arm) for arm in self.pair)
        return [
            (self.measures.control, self.control, control),
            (self.measures.treated, self.treated, treated),
        ]

    def favoured(self, measure: Measure) -> tuple[str, str]:
        """The arm that low values favour, and the arm that high values do."""
        return (self.control, self.treated) if measure.better > 0 else (self.treated, self.control)

    def sides(self, measure: Measure) -> str:
        return words.sides(*self.favoured(measure))

    def does_better(self, effect: AverageEffect) -> float:
        """The probability that the treated arm does."""
        return (
            effect.probability_lower
            if self.fit.study.outcome.harmful
            else 1 - effect.probability_lower
        )

    def row_label(self, measure: Measure) -> str:
        """Its name in a table, with its arm and unit."""
        arm = {"control": self.control, "treated": self.treated}.get(measure.arm or "")
        return words.titled(measure, f"{measure.name} with {arm}" if arm else "")


def averaged_over(comparison: Comparison) -> list[str]:
    """In a factorial trial, a sentence on the treatments that this comparison leaves open."""
    treatment, others = (
        comparison.fit.study.treatment,
        other_factors(comparison.fit, comparison.pair),
    )
    labels = [margin.label for margin in margins(treatment) if margin.factor in others]
    return (
        [
            f"Averaged over {words.listed(labels)}, as allocated; choose two combinations for one of them."
        ]
        if labels
        else []
    )
