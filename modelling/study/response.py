"""What happened to each row's patients, whatever the kind of outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..arrays import Floats, Selection

CENSORED, EVENT, COMPETING = 0.0, 1.0, 2.0
"""The values of a time-to-event outcome."""


@dataclass(frozen=True)
class Response:
    value: Floats
    """Events, a count, a measurement or mean, a level's position, or how follow-up ended. NaN if missing."""
    total: Floats
    """The patients whom the value sums up, such as a binomial's denominator; 1 for a patient's own."""
    weight: Floats
    """How many identical rows this one stands for."""
    time: Floats | None = None
    """Follow-up, or person-time."""
    se: Floats | None = None
    """A mean's standard error."""

    @classmethod
    def of(cls, value: Floats, total: Floats | None = None, **others: Floats | None) -> Self:
        """Rows that each stand for themselves."""
        ones = np.ones(len(value))
        return cls(value, ones if total is None else total, ones, **others)

    def __len__(self) -> int:
        return len(self.value)

    @property
    def patients(self) -> Floats:
        return self.total * self.weight

    @property
    def columns(self) -> list[Floats]:
        """All that tells one row's outcome from another's."""
        return [x for x in (self.value, self.total, self.time, self.se) if x is not None]

    def take(self, which: Selection) -> Response:
        return self._each(lambda column: column[which])

    def weighted(self, weight: Floats) -> Response:
        return replace(self, weight=weight)

    def _each(self, change: Callable[[Floats], Floats]) -> Response:
        changed: dict[str, Any] = {k: change(v) for k, v in vars(self).items() if v is not None}
        return Response(**changed)
