"""The Patient page: how much this patient gains from this treatment."""

from .. import bedside
from ..asked import asked_part
from ..page import Page
from .answer import answer
from .choice import controls
from .others import side_by_side, what_if
from .question import question

PATIENT = Page(
    "patient",
    "Patient",
    controls,
    (asked_part(question), answer, bedside.context, what_if, side_by_side),
    question,
)
