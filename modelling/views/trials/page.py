"""The Trials page, which a trial with many centres calls Centres."""

from dataclasses import replace

from ...defaults import PATIENT_INTERVAL
from ...model.stored_fit import StoredFit
from ..asked import asked_part
from ..comparison import arm_controls
from ..controls import Controls, interval_control
from ..page import Page
from . import network, pairwise
from .doses import DOSE_TRIALS
from .question import question


def controls(fit: StoredFit) -> Controls:
    return {**arm_controls(fit), "interval": interval_control(PATIENT_INTERVAL)}


TRIALS = Page(
    "trials",
    "Trials",
    controls,
    (
        asked_part(question),
        pairwise.answer,
        pairwise.trial_by_trial,
        network.graph,
        network.standings,
        network.consistency,
    ),
    question,
)


def trials_pages(fit: StoredFit) -> list[Page[StoredFit]]:
    """The one that suits this fit, or none where it has a single group."""
    if len(fit.record.groups) < 2:
        return []
    if fit.study.dose:
        return [DOSE_TRIALS]
    return [replace(TRIALS, title=f"{fit.study.group_word.capitalize()}s")]
