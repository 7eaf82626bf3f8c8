"""Every family, by the `kind` that a study file gives it."""

from typing import Annotated

from pydantic import Field

from ..study.spec import Kind
from ..study.trial import Trial
from .binary import Binary
from .continuous import Continuous
from .count import Count
from .ordinal import Ordinal
from .time_to_event import TimeToEvent

type AnyFamily = Annotated[
    Binary | TimeToEvent | Continuous | Ordinal | Count, Field(discriminator="kind")
]

_FAMILIES: dict[Kind, type[AnyFamily]] = {
    "binary": Binary,
    "time": TimeToEvent,
    "continuous": Continuous,
    "ordinal": Ordinal,
    "count": Count,
}


def family_of(trial: Trial) -> AnyFamily:
    """The trial's family, with what it learns from the outcomes, such as their scale."""
    outcome = trial.study.outcome
    return _FAMILIES[outcome.kind or "binary"].learn(outcome, trial.response)
