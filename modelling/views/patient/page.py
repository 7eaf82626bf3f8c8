"""The Patient page: how much this patient gains from this treatment."""

from .. import bedside
from ..asked import asked_part
from ..page import Page
from . import certainty
from .answer import answer, picture
from .choice import controls
from .further import further_outcomes
from .others import side_by_side, what_if
from .question import question
from .ranking import all_arms

PATIENT = Page(
    "patient",
    "Patient",
    controls,
    (
        asked_part(question),
        answer,
        picture,
        all_arms,
        certainty.levels,
        certainty.contrasts,
        certainty.departure,
        certainty.estimates,
        certainty.own_question,
        further_outcomes,
        bedside.context,
        what_if,
        side_by_side,
    ),
    question,
)
