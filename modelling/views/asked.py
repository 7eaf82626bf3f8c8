"""The question itself as a panel, so that a printout says what was asked."""

from collections.abc import Callable

from ..model.fitted import Fitted
from .controls import Settings
from .page import Part
from .panels import Panel, Panels
from .question import Question


def asked_part(question: Callable[[Fitted, Settings], Question]) -> Part[Fitted]:
    def asked(fit: Fitted, settings: Settings) -> Panels:
        parts = question(fit, settings).parts.items()
        return {"asked": Panel("What was asked", facts=[x for x in parts if x[0] != "Study"])}

    return asked
