"""Saying which priors hold a fit's answers away from its data."""

from ..model.fitted import Fitted


def prior_warnings(fit: Fitted, model: str | None = None) -> list[str]:
    """A sentence for each such prior: under one model, or by default under any."""
    found = (x for x in fit.summaries.prior_conflicts or () if model in (None, x.model))
    return [
        f"The prior “{prior}” is holding {each.answer} "
        f"{'below' if each.data_is_higher else 'above'} what the data say. Unless that is meant, "
        f"widen `{prior}` under [priors] in the study file."
        for prior, each in {each.prior: each for each in reversed(list(found))}.items()
    ]
