"""The Dose-response page: how the outcome changes with dose, across trials, drugs and subgroups."""

from .. import bedside
from ..asked import asked_part
from ..page import Page
from . import answer, averages, curves, differences, evidence, landmarks, ranking, trials
from .controls import controls

DOSE = Page(
    "dose",
    "Dose-response",
    controls,
    (
        answer.answer,
        asked_part(answer.answer_question),
        averages.averaged_curve,
        averages.density,
        evidence.mean_curve,
        evidence.check_by_dose,
        landmarks.landmark_panel,
        bedside.context,
        curves.typical_curves,
        averages.targets,
        averages.table_two,
        averages.all_drugs,
        ranking.ranking,
        differences.between_drugs,
        differences.between_subgroups,
        trials.trial_curves,
        trials.trial_forest,
    ),
    answer.question,
)
