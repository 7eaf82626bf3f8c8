"""Which trial or centre an answer is for: the average one, a new one, or one that took part."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import EffectLensError, unknown
from ..families.base import Predictor
from ..model.bases import ArmCoding
from ..model.factors import ByGroup
from ..model.posterior import Posterior
from ..model.stored_fit import StoredFit
from ..model.terms import Scaled
from ..study.names import level_key
from ..study.trial import Rows

AVERAGE, NEW = -1, -2
_NAMES = {"average": AVERAGE, "new": NEW}


def find_trial(fit: StoredFit, name: str | None) -> int:
    """A group's position, `AVERAGE` or `NEW`. A group that is itself called "new" has the last word."""
    if name is None:
        return AVERAGE
    if len(fit.record.groups) < 2:
        raise EffectLensError(
            "This study has no [groups], so there is no trial or centre to choose."
        )
    known = _NAMES | {group: n for n, group in enumerate(fit.record.groups)}
    found = {level_key(key): position for key, position in known.items()}.get(level_key(name))
    if found is None:
        merged = (
            " Centres of a few patients count together, as 'Other centres'."
            if "Other centres" in known
            else ""
        )
        raise EffectLensError(unknown(fit.study.group_word, str(name), known) + merged)
    return found


def trial_phrase(fit: StoredFit, trial: int) -> str:
    """Such as "the average trial"; empty where the study has no groups."""
    word = fit.study.group_word
    if len(fit.record.groups) < 2:
        return ""
    return {AVERAGE: f"the average {word}", NEW: f"a new {word}"}.get(
        trial
    ) or f"{word} “{fit.record.groups[trial]}”"


def unseen_departures(posterior: Posterior, trial: int) -> Floats | None:
    """Arms by draws: how a new trial might depart from the average, or a real one in arms that it lacked."""
    if trial == AVERAGE or not (found := posterior.model.between_groups):
        return None
    number, term = found
    assert isinstance(term.prior, Scaled) and isinstance(term.basis, ArmCoding) and term.present
    scales = posterior.pooled("sigma")[
        [posterior.model.scales[number, x] for x in term.prior.scale_of_column]
    ]
    noise = np.random.default_rng(0).standard_normal(scales.shape)
    if trial != NEW:
        noise[list(term.present[trial])] = 0
    return np.asarray(np.array(term.basis.coding) @ (scales * noise))


def in_trial(
    posterior: Posterior, rows: Rows, arms: list[int], trial: int = AVERAGE
) -> list[Predictor]:
    """These patients in each arm or margin, had they been in that trial, with its own year and the like."""
    placed = rows
    if trial >= 0:
        by = posterior.model.terms[0].by
        values = by.trend.values if isinstance(by, ByGroup) and by.trend else {}
        own = {name: np.full(len(rows), each[trial], float) for name, each in values.items()}
        placed = replace(
            rows, covariates={**rows.covariates, **own}, group=np.full(len(rows), trial)
        )
    return posterior.under_arms(placed, arms, unseen_departures(posterior, trial))


def at_mean_effect(posterior: Posterior) -> Posterior:
    """Without separate trials' departures, so that an average over their patients has the mean effect.

    With them it would have these trials' own effects, whose interval leaves out τ.
    """
    model, rival = posterior.model, at_mean_effect(posterior.rival) if posterior.rival else None
    if not (model.between_groups and isinstance(model.terms[0].by, ByGroup)):
        return posterior
    beta = posterior.draws["beta"].copy()
    beta[:, :, model.spans[model.between_groups[0]]] = 0
    return replace(posterior, draws=posterior.draws | {"beta": beta}, rival=rival)
