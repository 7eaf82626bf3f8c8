"""Saying where the outcomes do not look like their family's, or where one number would mislead."""

from weakref import WeakKeyDictionary

from ..model.stored_fit import StoredFit
from .contrasts import find_pair, reported_pairs
from .trial_result import average_patients

_known: WeakKeyDictionary[StoredFit, list[str]] = WeakKeyDictionary()


def family_warnings(fit: StoredFit) -> list[str]:
    """They are kept, since every panel asks for them."""
    if fit not in _known:
        _known[fit] = [*_misfits(fit), *_cautions(fit)]
    return list(_known[fit])


def _misfits(fit: StoredFit) -> list[str]:
    """A sentence for each way in which the model clearly fails to reproduce the outcomes."""
    by_advice = {each.advice: each for each in reversed(fit.summaries.family_checks) if each.advice}
    return [
        f"The {fit.family.words.regression} does not suit this outcome. {each.label}: "
        f"{each.observed:.2g}, where the model expects {each.replicated.lower:.2g} to "
        f"{each.replicated.upper:.2g}. {advice}"
        for advice, each in by_advice.items()
    ]


def _cautions(fit: StoredFit) -> list[str]:
    found, arms = [], [fit.study.arm_label(arm) for arm in fit.record.arms]
    for pair in reported_pairs(fit.study, len(arms), find_pair(fit)) if fit.averages else []:
        if predictors := average_patients(fit, fit.record.default_model, pair):
            found += fit.family.cautions(
                predictors, (arms[pair[0]], arms[pair[1]]), fit.study.outcome
            )
    return found
