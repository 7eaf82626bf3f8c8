"""The drugs that a dose-response fit can be asked about, each in its own units."""

import re
from dataclasses import dataclass
from math import isclose

from ...arrays import Floats
from ...errors import EffectLensError, unknown
from ...model.dose_model import POOLED_CURVE
from ...model.stored_fit import StoredFit

_MOST_LISTED = 6
_EQUIVALENTS = re.compile(r"(, .*|\s+\S+\s+)equivalents?\)?$", re.IGNORECASE)


@dataclass(frozen=True)
class NamedDrug:
    """A drug and the curve that answers for it. Curves take doses on the equivalent scale."""

    name: str
    label: str
    curve: str
    factor: float
    """The equivalent of one of its own units."""
    unit: str

    def equivalent[Dose: (float, Floats)](self, own: Dose) -> Dose:
        return own * self.factor

    def own[Dose: (float, Floats)](self, equivalent: Dose) -> Dose:
        return equivalent / self.factor


def is_pooled(fit: StoredFit) -> bool:
    """Whether several drugs share one curve."""
    assert fit.study.dose
    return fit.study.dose.pool_drugs and len(fit.record.drugs) > 1


def _label(fit: StoredFit, drug: str) -> str:
    is_unnamed = fit.study.treatment is None and drug == "drug"
    return "the drug" if is_unnamed else fit.study.arm_label(drug)


def named_drugs(fit: StoredFit) -> dict[str, NamedDrug]:
    """Every drug that has an estimate, whether or not it shares its curve."""
    dose, summary = fit.study.dose, fit.summaries.dose
    assert dose and summary
    unit = _EQUIVALENTS.sub("", dose.unit) if dose.equivalents else dose.unit
    return {
        name: NamedDrug(
            name,
            _label(fit, name),
            POOLED_CURVE if dose.pool_drugs else name,
            dose.equivalents.get(name, 1.0),
            unit,
        )
        for name in (fit.record.drugs if dose.pool_drugs else summary.exposures)
    }


def whole_curve(fit: StoredFit, curve: str) -> NamedDrug:
    """All the drugs behind one curve, with doses on the equivalent scale."""
    assert fit.study.dose
    *most, last = (each.label for each in named_drugs(fit).values() if each.curve == curve)
    label = f"{', '.join(most)} and {last}" if most else last
    label = label if len(most) < _MOST_LISTED else f"all {len(most) + 1} drugs"
    return NamedDrug(curve, label, curve, 1.0, fit.study.dose.unit)


def as_studied(fit: StoredFit, curve: str) -> NamedDrug:
    """How to speak of the trials' arms: as their drug or, where drugs share it, as their curve."""
    drugs = [each for each in named_drugs(fit).values() if each.curve == curve]
    return drugs[0] if len(drugs) == 1 else whole_curve(fit, curve)


def drugs_asked(fit: StoredFit, name: str | None) -> list[NamedDrug]:
    """The drug with this name, in any case; with no name, every curve on the equivalent scale."""
    assert fit.summaries.dose
    curves = {curve: whole_curve(fit, curve) for curve in fit.summaries.dose.exposures}
    if name is None:
        return list(curves.values())
    drugs = named_drugs(fit)
    if found := [x for x in (curves | drugs).values() if x.name.casefold() == name.casefold()]:
        return found
    if name.casefold() in map(str.casefold, fit.record.unconnected):
        raise EffectLensError(
            f"There is no estimate for {name!r}: no chain of trials compares it with "
            f"{fit.study.arm_label(fit.record.arms[0])}."
        )
    raise EffectLensError(unknown("drug", name, drugs))


def usual_dose(fit: StoredFit, drug: NamedDrug) -> float:
    """Its most studied dose, in its own units.

    A shared curve does not record whose doses it holds: take those that are round in these units.
    """
    assert fit.summaries.dose
    exposure = fit.summaries.dose.exposures[drug.curve]
    commonest = drug.own(exposure.most_studied)
    if not is_pooled(fit):
        return float(f"{commonest:.6g}")
    fixed = sorted((x for x in exposure.studied if not x.is_band), key=lambda x: -x.patients)
    doses = (drug.own(each.dose) for each in fixed)
    chosen = next((x for x in doses if isclose(x, float(f"{x:.3g}"), rel_tol=1e-6)), None)
    return float(f"{chosen:.3g}" if chosen else f"{commonest:.2g}")
