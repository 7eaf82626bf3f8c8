"""The Patient page: how much this patient gains from this treatment."""

from . import bedside
from .page import Page
from .patient_choice import controls
from .patient_effects import answer
from .patient_others import side_by_side, what_if

PATIENT = Page("patient", "Patient", controls, (answer, bedside.context, what_if, side_by_side))
