"""A trial's own result: each arm against the control, for no patient in particular."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..defaults import PATIENT_INTERVAL
from ..families.base import Predictor
from ..families.endpoint import Predictors
from ..model.bases import ArmCoding
from ..model.ladder import CONSTANT
from ..model.stored_fit import StoredFit
from ..model.terms import Scaled
from ..study.trial import Rows
from .contrasts import Pair, against_references, find_pair
from .estimates import STATISTICS, check_interval, summarise
from .trials import AVERAGE, NEW, unseen_departures


def average_patients(fit: StoredFit, model: str, pair: Pair) -> Predictors | None:
    """The whole trial as one patient, in each arm. None in a fit that is too old to hold them."""
    if model not in fit.averages:
        return None
    treated, control = (Predictor.unpacked(fit.averages[model][arm].astype(float)) for arm in pair)
    return treated, control


def model_difference(fit: StoredFit, pair: Pair, trial: int = AVERAGE) -> Floats:
    """The two arms' linear predictors in the model without interactions: one less the other, by draw."""
    posterior = fit.posterior(CONSTANT)
    model, mixes = posterior.model, [posterior.model.mix(arm) for arm in pair]
    arms = np.array([arm for mix in mixes for arm in mix])
    weights = np.array([*mixes[0].values(), *(-weight for weight in mixes[1].values())])
    terms = [n for n, term in enumerate(model.terms) if term.role in ("treatment", "group")]
    rows = replace(Rows.of(len(arms), {}), arm=arms, group=np.full(len(arms), max(trial, AVERAGE)))
    values, positions = model.entries(rows, terms)
    by_arm = np.einsum("ac,acd->ad", values * (positions >= 0), posterior.coefficients[positions])
    unseen = unseen_departures(posterior, trial)
    return np.asarray(weights @ (by_arm if unseen is None else by_arm + unseen[arms]))


def between_trials(fit: StoredFit, pair: Pair) -> Floats | None:
    """τ: the standard deviation of that difference between trials or centres, if it may vary."""
    posterior = fit.posterior(CONSTANT)
    if not (found := posterior.model.between_groups):
        return None
    number, term = found
    assert isinstance(term.basis, ArmCoding) and isinstance(term.prior, Scaled)
    treated, control = (
        sum(w * np.array(term.basis.coding[arm]) for arm, w in posterior.model.mix(x).items())
        for x in pair
    )
    scales = posterior.pooled("sigma")[
        [posterior.model.scales[number, x] for x in term.prior.scale_of_column]
    ]
    loadings = np.where(np.isclose(treated, control), 0, np.subtract(treated, control))
    return np.asarray(np.sqrt(loadings**2 @ scales**2)) if loadings.any() else None


def summary_rows(
    fit: StoredFit, compare: tuple[str, str] | None, at: float | str | None, interval: float
) -> list[dict[str, object]]:
    """The tidy rows of `effectlens summary`."""
    check_interval(interval)
    pairs, arms, family = [find_pair(fit, compare)], fit.record.arms, fit.family
    if compare is None:
        pairs = against_references(fit.study, len(arms))
    rows: list[dict[str, object]] = []
    for pair in pairs:
        key, tau = family.words.effect_key, between_trials(fit, pair)
        drawn = [(key, family.effect(model_difference(fit, pair)), "model")]
        if tau is not None:
            drawn.append((key, family.effect(model_difference(fit, pair, NEW)), "new_trial"))
            drawn.append(("tau", tau * family.link_unit, "model"))
        found = [
            (name, values, "average") for name, values in _averages(fit, pair, at, interval).items()
        ]
        found += [(name, summarise(draws, interval), estimand) for name, draws, estimand in drawn]
        rows += [
            {"treated": arms[pair[0]], "control": arms[pair[1]], "measure": name}
            | dict(zip(STATISTICS, map(float, values), strict=True))
            | {"estimand": estimand}
            for name, values, estimand in found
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
