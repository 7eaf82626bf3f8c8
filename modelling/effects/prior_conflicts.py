"""Saying which priors hold a fit's answers away from its data."""

from ..model.stored_fit import StoredFit
from ..model.summaries import PriorConflict
from ..study.trial import Rows


def prior_warnings(
    fit: StoredFit, model: str | None = None, patient: Rows | None = None
) -> list[str]:
    """A sentence for each such prior: under any model or one, and for anyone or one patient."""

    def applies(conflict: PriorConflict) -> bool:
        if patient is not None and conflict.levels:
            return any(patient.covariates[name][0] == level for name, level in conflict.levels)
        return True

    by_prior: dict[str, PriorConflict] = {}
    for conflict in fit.summaries.prior_conflicts or ():
        if model in (None, conflict.model) and applies(conflict):
            by_prior.setdefault(conflict.prior, conflict)
    return [
        _sentence(each, names_model=model is None and len(fit.models) > 1)
        for each in by_prior.values()
    ]


def _sentence(conflict: PriorConflict, names_model: bool) -> str:
    side, where = (
        "below" if conflict.data_is_higher else "above",
        f", in the {conflict.model} model",
    )
    return (
        f"The prior “{conflict.prior}” is holding {conflict.answer} {side} what the data say"
        f"{where if names_model else ''}. Unless that is meant, widen it under [priors] in the study file."
    )
