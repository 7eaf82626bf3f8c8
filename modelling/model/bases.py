"""Bases turn patients into design columns. Each holds all that it learned from the trial."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from ..arrays import Floats
from ..study.spec import Frozen
from ..study.trial import Rows

if TYPE_CHECKING:
    from scipy.interpolate import BSpline

type Input = tuple[Literal["covariate", "arm", "trial_arm", "group", "dose"], str]
"""Something about a patient that a basis reads, with the name of the covariate or the one drug."""


class Constant(Frozen):
    kind: Literal["constant"] = "constant"

    @property
    def names(self) -> tuple[str, ...]:
        return ("intercept",)

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset()

    def columns(self, rows: Rows) -> Floats:
        return np.ones((len(rows), 1))


class Arms(Frozen):
    """An indicator for each arm from `first` on."""

    kind: Literal["arms"] = "arms"
    arms: tuple[str, ...]
    first: int

    @property
    def names(self) -> tuple[str, ...]:
        return self.arms[self.first :]

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset({("arm", "")})

    def columns(self, rows: Rows) -> Floats:
        return np.eye(len(self.arms))[rows.arm, self.first :]


class ArmCoding(Frozen):
    """A row of columns for each arm, such as the indicators of one factor's levels."""

    kind: Literal["arm_coding"] = "arm_coding"
    names: tuple[str, ...]
    coding: tuple[tuple[float, ...], ...]

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset({("arm", "")})

    def columns(self, rows: Rows) -> Floats:
        return np.asarray(np.array(self.coding)[rows.arm])


class ArmContrasts(Frozen):
    """Columns that sum to 0 over the arms, scaled so that any two differ by one unit of spread."""

    kind: Literal["arm_contrasts"] = "arm_contrasts"
    count: int

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"arm contrast {number}" for number in range(1, self.count))

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset({("arm", "")})

    def columns(self, rows: Rows) -> Floats:
        arm, column = rows.arm[:, None], np.arange(1, self.count)
        helmert = (arm == column) * column - (arm < column)
        return np.asarray(helmert / np.sqrt(2 * column * (column + 1)))


class TrialArms(Frozen):
    """A column for each arm within a trial, scaled so that two arms differ by one unit of spread."""

    kind: Literal["trial_arms"] = "trial_arms"
    count: int

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"arm {number + 1}" for number in range(self.count))

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset({("trial_arm", "")})

    def columns(self, rows: Rows) -> Floats:
        return np.asarray((rows.trial_arm[:, None] == np.arange(self.count)) / np.sqrt(2))


class _OfCovariate(Frozen):
    covariate: str
    names: tuple[str, ...]

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset({("covariate", self.covariate)})


class Levels(_OfCovariate):
    """A row of columns for each level: indicators, an ordinal's steps, or its score."""

    kind: Literal["levels"] = "levels"
    coding: tuple[tuple[float, ...], ...]

    def columns(self, rows: Rows) -> Floats:
        return np.array(self.coding)[rows.covariates[self.covariate].astype(np.intp)]


class Missing(_OfCovariate):
    kind: Literal["missing"] = "missing"

    def columns(self, rows: Rows) -> Floats:
        return np.isnan(rows.covariates[self.covariate])[:, None].astype(float)


class _OfNumber(_OfCovariate):
    centre: float
    scale: float
    is_logged: bool = False
    """Whether the centre and scale are of its logarithm."""

    def standardised(self, values: Floats) -> Floats:
        """In standard deviations from the mean, where a missing value sits."""
        values = np.log(values) if self.is_logged else values
        return np.where(np.isnan(values), 0.0, (values - self.centre) / self.scale)


class Linear(_OfNumber):
    kind: Literal["linear"] = "linear"

    def columns(self, rows: Rows) -> Floats:
        return self.standardised(rows.covariates[self.covariate])[:, None]


class ThinPlate(_OfNumber):
    """The penalised columns of a thin-plate regression spline, linear beyond its knots."""

    kind: Literal["thin_plate"] = "thin_plate"
    knots: tuple[float, ...]
    weights: tuple[tuple[float, ...], ...]
    offsets: tuple[float, ...]

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        return np.array(self.knots), np.array(self.weights), np.array(self.offsets)

    def columns(self, rows: Rows) -> Floats:
        knots, weights, offsets = self._arrays
        distances = np.abs(self.standardised(rows.covariates[self.covariate])[:, None] - knots)
        return np.asarray((distances * distances * distances) @ weights - offsets)


class Drug(Frozen):
    """What has a dose curve of its own: a drug, or several that are pooled."""

    name: str
    drugs: tuple[int, ...]
    """The dose columns that add up to its dose."""
    largest: float
    """Where its data ends. Beyond that its columns go on as straight lines."""
    power: float = 0.5
    """Its curve is smooth in this power of the dose."""

    def dose(self, rows: Rows) -> Floats:
        return np.asarray(rows.doses[:, self.drugs].sum(axis=1))

    def root_dose(self, rows: Rows) -> Floats:
        """The dose as a share of the largest, to its power: usually the square root."""
        return np.asarray((self.dose(rows) / self.largest) ** self.power)


class RootDoses(Frozen):
    """Each drug's root dose, whose coefficient is the log odds ratio at its largest dose."""

    kind: Literal["root_doses"] = "root_doses"
    curves: tuple[Drug, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{curve.name} at its largest dose" for curve in self.curves)

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset({("dose", "")})

    def columns(self, rows: Rows) -> Floats:
        return np.column_stack([curve.root_dose(rows) for curve in self.curves])


class Bends(Frozen):
    """The penalised part of a cubic smoothing spline in one drug's root dose, u.

    Pinned to 0 at u = 0 and u = 1, its principal components are sin(kπu) / k². With standard
    normal coefficients their sum has variance 1 at u = 1/2.
    """

    kind: Literal["bends"] = "bends"
    curve: Drug
    count: int

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.curve.name} bend {number + 1}" for number in range(self.count))

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset({("dose", self.curve.name)})

    def columns(self, rows: Rows) -> Floats:
        roots, waves = self.curve.root_dose(rows)[:, None], np.arange(1.0, self.count + 1)
        beyond = np.pi * waves * (-1) ** waves * (roots - 1)
        heights = np.where(roots < 1, np.sin(np.pi * waves * roots), beyond)
        return np.asarray(heights / waves**2 / np.sqrt(np.sum(waves[::2] ** -4)))


class Curve(Drug):
    """One drug's spline: the dose, then all but the first column of R's `bs` basis."""

    power: float = 1.0
    scale: float
    degree: int
    knots: tuple[float, ...]
    boundary: float

    @property
    def width(self) -> int:
        return self.degree + len(self.knots)

    def at(self, doses: Floats) -> Floats:
        columns = np.zeros((len(doses), self.width))
        columns[:, 0] = doses / self.scale
        if self.width > 1 and doses.any():
            within = np.minimum(doses, self.largest)
            slopes = self._spline(self.largest, nu=1)
            columns[:, 1:] = self._spline(within) + (doses - within)[:, None] * slopes
        return columns

    @cached_property
    def _spline(self) -> BSpline:
        from scipy.interpolate import BSpline  # Slow to import, and the Patient page needs none.

        ends = self.degree + 1
        knots = np.array([0.0] * ends + list(self.knots) + [self.boundary] * ends)
        return BSpline(knots, np.eye(self.width + 1)[:, 2:], self.degree)


class Curves(Frozen):
    kind: Literal["curves"] = "curves"
    curves: tuple[Curve, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(
            f"{curve.name} spline {column}" if column else f"{curve.name} slope"
            for curve in self.curves
            for column in range(curve.width)
        )

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset({("dose", "")})

    def columns(self, rows: Rows) -> Floats:
        return np.hstack([curve.at(curve.dose(rows)) for curve in self.curves])


class _OfPair(Frozen):
    left: Basis
    right: Basis

    @property
    def inputs(self) -> frozenset[Input]:
        return self.left.inputs | self.right.inputs


class Joined(_OfPair):
    """Two bases side by side."""

    kind: Literal["joined"] = "joined"

    @property
    def names(self) -> tuple[str, ...]:
        return self.left.names + self.right.names

    def columns(self, rows: Rows) -> Floats:
        return np.hstack([self.left.columns(rows), self.right.columns(rows)])


class Product(_OfPair):
    """Every column of one basis times every column of another."""

    kind: Literal["product"] = "product"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{left} × {right}" for left in self.left.names for right in self.right.names)

    def columns(self, rows: Rows) -> Floats:
        left, right = self.left.columns(rows), self.right.columns(rows)
        return (left[:, :, None] * right[:, None, :]).reshape(len(rows), -1)


class _ByTrial(Frozen):
    basis: Basis
    means: tuple[tuple[float, ...], ...]
    """Each trial's means of the basis's columns. The average trial's are 0."""

    @property
    def inputs(self) -> frozenset[Input]:
        return self.basis.inputs | {("group", "")}

    def trial_means(self, rows: Rows) -> Floats:
        return np.asarray(np.pad(np.array(self.means), ((0, 1), (0, 0)))[rows.group])


class WithinTrials(_ByTrial):
    """How a patient differs from the others in their own trial."""

    kind: Literal["within_trials"] = "within_trials"

    @property
    def names(self) -> tuple[str, ...]:
        return self.basis.names

    def columns(self, rows: Rows) -> Floats:
        return self.basis.columns(rows) - self.trial_means(rows)


class BetweenTrials(_ByTrial):
    """How a patient's trial differs from the average trial. It says nothing of the patient."""

    kind: Literal["between_trials"] = "between_trials"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{name}, trial's mean" for name in self.basis.names)

    @property
    def inputs(self) -> frozenset[Input]:
        return frozenset({("group", "")})

    def columns(self, rows: Rows) -> Floats:
        return self.trial_means(rows)


class Auxiliary(Frozen):
    """Coefficients of a family's own parameters. They add nothing to the linear predictor.

    Each of the carrier's columns, such as a contrast of arms, has a copy of the profile's coefficients.
    """

    kind: Literal["auxiliary"] = "auxiliary"
    name: str
    carrier: Basis
    loadings: tuple[tuple[float, ...], ...]
    """The family's slots by the profile's coefficients."""
    prior_key: str

    @property
    def names(self) -> tuple[str, ...]:
        count = len(self.loadings[0])
        own = [f"{self.name} {n + 1}" for n in range(count)] if count > 1 else [self.name]
        if isinstance(self.carrier, Constant):
            return tuple(own)
        return tuple(f"{name} × {column}" for column in self.carrier.names for name in own)

    @property
    def inputs(self) -> frozenset[Input]:
        return self.carrier.inputs

    def columns(self, rows: Rows) -> Floats:
        return np.zeros((len(rows), len(self.names)))


type Basis = Annotated[
    Constant
    | Arms
    | ArmCoding
    | ArmContrasts
    | WithinTrials
    | BetweenTrials
    | Auxiliary
    | TrialArms
    | Levels
    | Missing
    | Linear
    | ThinPlate
    | RootDoses
    | Bends
    | Curves
    | Joined
    | Product,
    Field(discriminator="kind"),
]
