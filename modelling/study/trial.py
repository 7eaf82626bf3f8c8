"""A trial's data once it has been checked and coded as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..arrays import Codes, Floats, Selection
from .response import Response
from .spec import Study


@dataclass(frozen=True)
class Rows:
    """What a model needs to know of some patients, real or imagined."""

    covariates: Mapping[str, Floats]
    """Numbers in the data's units, NaN where missing; or positions in the covariate's levels."""
    arm: Codes
    """Positions in the arms."""
    group: Codes
    """Positions in the groups. -1 is the average group, with no coefficients of its own."""
    doses: Floats
    """Rows by drugs, on the equivalent scale. No columns where the study has no doses."""
    trial_arm: Codes
    """Positions among the arms of the row's own group; -1 for a patient who was in none."""

    @classmethod
    def of(cls, count: int, covariates: Mapping[str, Floats]) -> Self:
        """Patients in the first arm and the average group."""
        nowhere = np.full(count, -1)
        return cls(covariates, np.zeros(count, np.intp), nowhere, np.zeros((count, 0)), nowhere)

    def __len__(self) -> int:
        return len(self.arm)

    def take(self, which: Selection) -> Rows:
        covariates = {name: values[which] for name, values in self.covariates.items()}
        arm, group, trial_arm = (x[which] for x in (self.arm, self.group, self.trial_arm))
        return Rows(covariates, arm, group, self.doses[which], trial_arm)

    def in_arm(self, arm: Codes | int) -> Rows:
        return replace(self, arm=np.full(len(self), arm))


@dataclass(frozen=True)
class Trial:
    """Checked data, in an order that does not depend on the file's."""

    study: Study
    """With each covariate's kind and levels, and the reference and comparison, filled in."""
    rows: Rows
    response: Response
    arms: tuple[str, ...]
    """The reference first. In a dose-response study: no dose, each drug, then combinations."""
    drugs: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    """The trials or centres. A dose-response study has at least one."""
    further: tuple[Response, ...] = ()
    """For each of the study's further outcomes."""
    excluded: Mapping[str, int] = field(default_factory=dict)
    """Patients left out for a missing outcome, by arm."""
    notes: tuple[str, ...] = ()
    """What was done to the data. They enter the fit, so they quote no row."""
    unconnected: tuple[str, ...] = ()
    """Arms or drugs left out because no chain of trials compares them with the reference."""

    @property
    def patients(self) -> Floats:
        """Per row: all 1 unless rows sum up arms, or have been merged."""
        return self.response.patients

    def take(self, which: Selection) -> Trial:
        return replace(
            self,
            rows=self.rows.take(which),
            response=self.response.take(which),
            further=tuple(response.take(which) for response in self.further),
        )
