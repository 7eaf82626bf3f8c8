"""A trial's own result: each arm against the control, for no patient in particular."""

import numpy as np

from ..arrays import Floats
from ..defaults import PATIENT_INTERVAL
from ..families.base import Predictor
from ..families.endpoint import Predictors
from ..model.ladder import CONSTANT
from ..model.stored_fit import StoredFit
from ..study.trial import Rows
from .contrasts import Pair, find_pair
from .estimates import STATISTICS, check_interval, summarise


def average_patients(fit: StoredFit, model: str, pair: Pair) -> Predictors | None:
    """The whole trial as one patient, in each arm. None in a fit that is too old to hold them."""
    if model not in fit.averages:
        return None
    treated, control = (Predictor.unpacked(fit.averages[model][arm].astype(float)) for arm in pair)
    return treated, control


def model_effect(fit: StoredFit, pair: Pair) -> Floats:
    """The one odds ratio, hazard ratio, mean difference or rate ratio of the model without interactions."""
    posterior = fit.posterior(CONSTANT)
    terms = [n for n, term in enumerate(posterior.model.terms) if term.role == "treatment"]
    values, positions = posterior.model.entries(Rows.of(2, {}).in_arm(np.array(pair)), terms)
    treated, control = np.einsum("ac,acd->ad", values, posterior.coefficients[positions])
    return fit.family.effect(treated - control)


def summary_rows(
    fit: StoredFit, compare: tuple[str, str] | None, at: float | str | None, interval: float
) -> list[dict[str, object]]:
    """The tidy rows of `effectlens summary`."""
    check_interval(interval)
    pairs, arms = [find_pair(fit, compare)], fit.record.arms
    if compare is None:
        pairs = [(arm, 0) for arm in range(1, len(arms))]
    rows: list[dict[str, object]] = []
    for pair in pairs:
        found = [
            (key, values, "average") for key, values in _averages(fit, pair, at, interval).items()
        ]
        found.append(
            (fit.family.words.effect_key, summarise(model_effect(fit, pair), interval), "model")
        )
        rows += [
            {"treated": arms[pair[0]], "control": arms[pair[1]], "measure": key}
            | dict(zip(STATISTICS, map(float, values), strict=True))
            | {"estimand": estimand}
            for key, values, estimand in found
        ]
    return rows


def _averages(
    fit: StoredFit, pair: Pair, at: float | str | None, interval: float
) -> dict[str, Floats]:
    """Each measure's `STATISTICS`. A fit of format 1 holds only its own comparison's, with no sd."""
    endpoint, model = fit.endpoint(at), fit.record.default_model
    if predictors := average_patients(fit, model, pair):
        return {key: summarise(x[0], interval) for key, x in endpoint.compare(predictors).items()}
    if pair != find_pair(fit) or interval != PATIENT_INTERVAL or not fit.summaries.populations:
        return {}
    stored = fit.summaries.populations[model].average.measures
    return {
        key: np.array([x.mean, x.median, np.nan, x.lower, x.upper]) for key, x in stored.items()
    }
