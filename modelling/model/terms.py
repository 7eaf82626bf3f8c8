"""A model is a sum of terms: design columns times coefficients, some of which vary by level."""

from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..arrays import Codes, Floats
from ..families.binary import Binary
from ..families.registry import AnyFamily
from ..study.spec import Frozen, Prior, ScalePrior, Study
from ..study.trial import Rows
from .bases import Auxiliary, Basis
from .factors import ByGroup, Factor


class Independent(Frozen):
    """Each coefficient has this prior, on its own."""

    kind: Literal["independent"] = "independent"
    each: Prior


class Scaled(Frozen):
    """Normal coefficients whose standard deviations, and perhaps correlations, are learned."""

    kind: Literal["scaled"] = "scaled"
    scale: ScalePrior
    scale_of_column: tuple[str, ...]
    """Columns that name the same scale share it."""
    per_level: bool = False
    lkj: float | None = None


class Monotone(Frozen):
    """Steps of one sign: an average step with this prior about 0, shared out by a uniform simplex."""

    kind: Literal["monotone"] = "monotone"
    step: Prior


type Role = Literal[
    "intercept", "treatment", "covariate", "interaction", "dose", "group", "auxiliary"
]


class Term(Frozen):
    role: Role
    basis: Basis
    prior: Annotated[Independent | Scaled | Monotone, Field(discriminator="kind")]
    by: Factor | None = None
    present: tuple[tuple[int, ...], ...] | None = None
    """For each level, the columns that have a coefficient; all of them by default."""

    @cached_property
    def cells(self) -> tuple[Codes, Codes]:
        """Each coefficient's level and column."""
        width = len(self.basis.names)
        present = self.present or [range(width)] * (len(self.by.levels) if self.by else 1)
        levels = np.repeat(np.arange(len(present)), [len(columns) for columns in present])
        return levels, np.array([column for columns in present for column in columns], np.intp)

    @property
    def size(self) -> int:
        return len(self.cells[0])

    @property
    def coefficient_names(self) -> list[str]:
        return self._by_level(self.basis.names)

    @property
    def scale_names(self) -> list[str]:
        """For each coefficient, the learned scale or share that multiplies it."""
        if isinstance(self.prior, Monotone):
            return [f"share of {name}" for name in self.basis.names]
        if isinstance(self.prior, Independent):
            return []
        if self.prior.per_level:
            return self._by_level(self.prior.scale_of_column)
        return [self.prior.scale_of_column[column] for column in self.cells[1]]

    @property
    def covariate(self) -> str | None:
        """The covariate that it reads, if any."""
        return next((name for kind, name in self.basis.inputs if kind == "covariate"), None)

    def prior_key(self, study: Study) -> str:
        """The key under [priors] that its prior comes from."""
        is_learned = isinstance(self.prior, Scaled)
        if isinstance(self.basis, Auxiliary):
            return self.basis.prior_key
        if self.role == "group":
            return "group_scale"
        if any(kind == "dose" for kind, _ in self.basis.inputs):
            return "curve_scale" if is_learned else "dose"
        if self.role == "treatment" and is_learned:
            return "interaction_spread"
        if self.role != "interaction":
            return "smooth_scale" if is_learned else self.role
        if isinstance(self.prior, Scaled):
            return "interaction_scale" if self.prior.per_level else "interaction_spread"
        return "modifier" if self.covariate in study.models.modifiers else "interaction"

    def _by_level(self, names: tuple[str, ...]) -> list[str]:
        suffixes = [f" | {level}" for level in self.by.levels] if self.by else [""]
        return [names[column] + suffixes[level] for level, column in zip(*self.cells, strict=True)]


class Model(Frozen):
    """A family, and its parameters as sums of terms. One path builds the design for fitting and predicting."""

    terms: tuple[Term, ...]
    family: AnyFamily = Field(default_factory=Binary)

    margins: tuple[tuple[float, ...], ...] = ()
    """In a factorial trial, each margin's weights on the arms. They are numbered after the arms."""

    def with_terms(self, *further: Term) -> Model:
        return Model(terms=(*self.terms, *further), family=self.family, margins=self.margins)

    def mix(self, arm: int) -> dict[int, float]:
        """The arms that an arm or a margin stands for, with their weights."""
        if not self.margins or arm < len(self.margins[0]):
            return {arm: 1.0}
        return {
            n: weight for n, weight in enumerate(self.margins[arm - len(self.margins[0])]) if weight
        }

    @property
    def between_groups(self) -> tuple[int, Term] | None:
        """The term by which trials or centres depart from the average one, with its position."""
        terms = enumerate(self.terms)
        return next(
            ((n, x) for n, x in terms if x.role == "group" and isinstance(x.by, ByGroup)), None
        )

    @cached_property
    def linear_terms(self) -> list[int]:
        """The positions of the terms that make up the linear predictor."""
        return [number for number, term in enumerate(self.terms) if term.role != "auxiliary"]

    @cached_property
    def spans(self) -> list[slice]:
        """Where each term's coefficients lie among the model's."""
        ends = list(accumulate(term.size for term in self.terms))
        return [slice(end - term.size, end) for term, end in zip(self.terms, ends, strict=True)]

    @property
    def size(self) -> int:
        return int(self.spans[-1].stop)

    @property
    def coefficient_names(self) -> list[str]:
        return [name for term in self.terms for name in term.coefficient_names]

    @cached_property
    def scales(self) -> dict[tuple[int, str], int]:
        """Each learned scale's position, by its term and name."""
        keys = dict.fromkeys(
            (number, name) for number, term in enumerate(self.terms) for name in term.scale_names
        )
        return {key: position for position, key in enumerate(keys)}

    @property
    def correlated(self) -> Term | None:
        """The term whose columns are correlated within a level; a model has at most one."""
        return next((t for t in self.terms if isinstance(t.prior, Scaled) and t.prior.lkj), None)

    @cached_property
    def _positions(self) -> list[Codes]:
        """For each term, levels by columns: the coefficient or -1, and a last row for level -1."""
        tables = []
        for term, span in zip(self.terms, self.spans, strict=True):
            table = np.full((len(term.by.levels if term.by else ()) + 1, len(term.basis.names)), -1)
            table[term.cells] = np.arange(span.start, span.stop)
            tables.append(table)
        return tables

    def entries(self, rows: Rows, terms: Iterable[int]) -> tuple[Floats, Codes]:
        """Each row's values in these terms, and the coefficient behind each that is not 0."""
        values, coefficients = [], []
        for number in terms:
            term = self.terms[number]
            columns = term.basis.columns(rows)
            positions = self._positions[number][term.by.codes(rows) if term.by else 0]
            values.append(columns)
            coefficients.append(np.where(columns != 0, positions, -1))
            if isinstance(term.by, ByGroup) and term.by.shares and np.any(rows.group < 0):
                moved = term.by.trend.weights(rows) if term.by.trend else 0.0
                values.append(np.where(rows.group[:, None] < 0, np.add(term.by.shares, moved), 0.0))
                coefficients.append(np.where(values[-1] != 0, self._positions[number][:-1, 0], -1))
        return np.hstack(values), np.hstack(coefficients)

    def design(self, rows: Rows) -> tuple[Floats, Codes]:
        """The design matrix's columns that are not all 0, and their coefficients."""
        values, coefficients = self.entries(rows, self.linear_terms)
        is_used = np.zeros(self.size + 1, bool)
        is_used[coefficients] = True
        used = np.flatnonzero(is_used[:-1])
        column_of = np.full(self.size + 1, len(used))
        column_of[used] = np.arange(len(used))
        matrix = np.zeros((len(rows), len(used) + 1))
        np.put_along_axis(matrix, column_of[coefficients], values, axis=1)
        return matrix[:, :-1], used

    def dense_design(self, rows: Rows) -> Floats:
        """The design matrix with a column for every coefficient."""
        matrix = np.zeros((len(rows), self.size))
        columns, used = self.design(rows)
        matrix[:, used] = columns
        return matrix

    def carriers(self, rows: Rows) -> Floats:
        """Rows by the columns of `auxiliary_design`: what a row's auxiliary parameters depend on."""
        bases = (term.basis for term in self.terms if isinstance(term.basis, Auxiliary))
        return np.hstack([np.empty((len(rows), 0)), *(x.carrier.columns(rows) for x in bases)])

    @cached_property
    def auxiliary_design(self) -> tuple[Floats, Codes]:
        """The carriers' columns by the family's slots by some coefficients; and those coefficients."""
        own = [
            (np.array(term.basis.loadings), positions)
            for term, span in zip(self.terms, self.spans, strict=True)
            if isinstance(term.basis, Auxiliary)
            for positions in np.arange(span.start, span.stop).reshape(
                len(term.basis.carrier.names), -1
            )
        ]
        used = np.concatenate([np.empty(0, np.intp), *(positions for _, positions in own)])
        design = np.zeros((len(own), self.family.slots, len(used)))
        for column, (loadings, positions) in zip(design, own, strict=True):
            column[:, np.searchsorted(used, positions)] = loadings
        return design, used
