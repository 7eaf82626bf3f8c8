"""The Dose-response page: how risk changes with dose, across trials, drugs and subgroups."""

from . import (
    bedside,
    dose_averages,
    dose_curves,
    dose_evidence,
    dose_landmarks,
    dose_ranking,
    dose_trials,
)
from .dose_choice import controls
from .page import Page

DOSE = Page(
    "dose",
    "Dose-response",
    controls,
    (
        dose_averages.at_dose,
        dose_averages.averaged_curves,
        dose_evidence.odds_ratios,
        dose_evidence.check_by_dose,
        dose_landmarks.landmark_panel,
        bedside.context,
        dose_curves.typical_curves,
        dose_averages.targets,
        dose_averages.table_two,
        dose_ranking.ranking,
        dose_curves.between_drugs,
        dose_curves.between_subgroups,
        dose_trials.trial_curves,
        dose_trials.trial_forest,
    ),
)
