"""The question itself as a panel, so that a printout says what was asked."""

from collections.abc import Callable

from ..model.stored_fit import StoredFit
from .controls import Settings
from .page import Part
from .panels import Panel, Panels
from .question import Question


def asked_part(question: Callable[[StoredFit, Settings], Question]) -> Part[StoredFit]:
    def asked(fit: StoredFit, settings: Settings) -> Panels:
        parts = question(fit, settings).parts.items()
        return {"asked": Panel("What was asked", facts=[x for x in parts if x[0] != "Study"])}

    return asked
