"""The Dose-response page: how risk changes with dose, across trials, drugs and subgroups."""

from . import bedside, dose_averages, dose_curves, dose_trials
from .dose_choice import controls
from .page import Page

DOSE = Page(
    "dose",
    "Dose-response",
    controls,
    (
        dose_averages.at_dose,
        dose_averages.averaged_curves,
        bedside.context,
        dose_curves.typical_curves,
        dose_averages.targets,
        dose_averages.table_two,
        dose_averages.ranking,
        dose_curves.between_drugs,
        dose_curves.between_subgroups,
        dose_trials.trial_curves,
        dose_trials.trial_forest,
    ),
)
