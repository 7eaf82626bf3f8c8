"""Checking a curve against what the trials say of each studied dose."""

from dataclasses import dataclass

import numpy as np

from ...model.stored_fit import StoredFit
from ...model.summaries import Estimate, StudiedDose
from .drugs import NamedDrug, as_studied

_FALSE_ALARMS = 0.05
"""At most this share of fits of a true model get a warning, however many doses they have."""


@dataclass(frozen=True)
class DoseCheck:
    """One dose's observed contrast, beside those of data replicated from the model."""

    drug: NamedDrug
    studied: StudiedDose
    observed: float
    replicated: Estimate
    p_value: float
    """Two-sided: the chance of a replicate as far out."""

    @property
    def is_outside(self) -> bool:
        return not self.replicated.lower <= self.observed <= self.replicated.upper

    @property
    def dose(self) -> float:
        return self.drug.own(self.studied.dose)

    @property
    def name(self) -> str:
        return f"{'doses near' if self.studied.is_band else 'dose'} {self.dose:g}"


def dose_checks(fit: StoredFit) -> list[DoseCheck]:
    """For every drug and studied dose that the trials compare with dose 0."""
    exposures = fit.summaries.dose.exposures if fit.summaries.dose else {}
    return [
        DoseCheck(
            as_studied(fit, drug),
            each,
            each.contrast,
            each.replicated,
            2 * min(higher, 1 - higher),
        )
        for drug, exposure in exposures.items()
        for each in exposure.studied
        if each.contrast is not None
        and each.replicated is not None
        and (higher := each.probability_higher) is not None
    ]


def dose_misfits(fit: StoredFit) -> list[str]:
    """A sentence for each dose that the curve clearly misses, allowing for the number checked."""
    checks, name = dose_checks(fit), fit.family.words.effect

    def shown(contrast: float) -> str:
        (effect,) = fit.family.effect(np.array([contrast]))
        return np.format_float_positional(effect, 3, fractional=False, trim="-")

    return [
        f"The curve for {each.drug.label} does not fit {each.name}: the trials give "
        f"{'an' if name[0] in 'aeiou' else 'a'} {name} of {shown(each.observed)}, where the model "
        f"expects {shown(each.replicated.lower)} to {shown(each.replicated.upper)}."
        for each in checks
        if each.p_value < _FALSE_ALARMS / len(checks)
    ]
