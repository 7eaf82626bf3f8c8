"""Saying where the outcomes do not look like their family's."""

from ..model.stored_fit import StoredFit


def family_warnings(fit: StoredFit) -> list[str]:
    """A sentence for each way in which the model clearly fails to reproduce the outcomes."""
    by_advice = {each.advice: each for each in reversed(fit.summaries.family_checks) if each.advice}
    return [
        f"The {fit.family.words.regression} does not suit this outcome. {each.label}: "
        f"{each.observed:.2g}, where the model expects {each.replicated.lower:.2g} to "
        f"{each.replicated.upper:.2g}. {advice}"
        for advice, each in by_advice.items()
    ]
