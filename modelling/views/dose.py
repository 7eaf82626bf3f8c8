"""The Dose-response page: how risk changes with dose, across trials, drugs and subgroups."""

from . import (
    bedside,
    dose_answer,
    dose_averages,
    dose_curves,
    dose_differences,
    dose_evidence,
    dose_landmarks,
    dose_ranking,
    dose_trials,
)
from .asked import asked_part
from .dose_controls import controls
from .page import Page

DOSE = Page(
    "dose",
    "Dose-response",
    controls,
    (
        dose_answer.answer,
        asked_part(dose_answer.answer_question),
        dose_averages.averaged_curve,
        dose_averages.density,
        dose_evidence.odds_ratios,
        dose_evidence.check_by_dose,
        dose_landmarks.landmark_panel,
        bedside.context,
        dose_curves.typical_curves,
        dose_averages.targets,
        dose_averages.table_two,
        dose_averages.all_drugs,
        dose_ranking.ranking,
        dose_differences.between_drugs,
        dose_differences.between_subgroups,
        dose_trials.trial_curves,
        dose_trials.trial_forest,
    ),
    dose_answer.question,
)
