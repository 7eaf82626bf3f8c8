"""Dose-response curves for the three estimands: the sample, a typical patient and a new trial."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ..errors import EffectLensError, unknown
from ..model.bases import Curve, Curves
from ..model.factors import ByGroup
from ..model.posterior import Posterior
from ..model.summaries import CovariateSummary, Subgroup
from ..study.trial import Codes, Floats, Rows
from .contrasts import risk_of

AVERAGE_TRIAL = -1

_KEPT_CURVES = 16


@dataclass(frozen=True, eq=False)
class CurveDraws:
    """A dose-response posterior's curves. Results are doses by draws."""

    posterior: Posterior
    covariates: Mapping[str, CovariateSummary]
    trial_shares: tuple[float, ...]

    @cached_property
    def curves(self) -> dict[str, Curve]:
        bases = (term.basis for term in self.posterior.model.terms)
        return {c.name: c for basis in bases if isinstance(basis, Curves) for c in basis.curves}

    def curve(self, drug: str) -> Curve:
        if drug not in self.curves:
            raise EffectLensError(unknown("drug", drug, self.curves))
        return self.curves[drug]

    def _rows(
        self,
        drug: str,
        doses: Floats,
        patient: Mapping[str, float],
        trial: Codes | int = AVERAGE_TRIAL,
    ) -> Rows:
        count, drugs = len(doses), sum(len(curve.drugs) for curve in self.curves.values())
        values = {name: patient.get(name, seen.typical) for name, seen in self.covariates.items()}
        taken = np.zeros((count, drugs))
        taken[:, self.curve(drug).drugs[0]] = doses
        rows = Rows.of(count, {name: np.full(count, value) for name, value in values.items()})
        return replace(rows, doses=taken, group=np.full(count, trial))

    def _design(
        self,
        drug: str,
        doses: Floats,
        patient: Mapping[str, float],
        trial: Codes | int = AVERAGE_TRIAL,
    ) -> Floats:
        """Doses by coefficients, with each moderator that is not given at the sample's mix."""

        def design(values: Mapping[str, float]) -> Floats:
            matrix = np.zeros((len(doses), self.posterior.model.size))
            columns, used = self.posterior.model.design(self._rows(drug, doses, values, trial))
            matrix[:, used] = columns
            return matrix

        base = design(patient)
        mixed = base.copy()
        for name, seen in self.covariates.items():
            for level, share in enumerate(() if name in patient else seen.shares):
                if level != seen.typical:
                    mixed += share * (design({**patient, name: level}) - base)
        return mixed

    def _times_draws(self, design: Floats) -> Floats:
        used = np.flatnonzero(design.any(axis=0))
        return design[:, used] @ self.posterior.coefficients[used]

    def log_odds_ratio(
        self,
        drug: str,
        doses: Floats,
        patient: Mapping[str, float],
        trial: Codes | int = AVERAGE_TRIAL,
    ) -> Floats:
        """Against dose 0, from the mean coefficients or from a trial's own: one, or one per dose."""
        count = len(doses)
        trials = np.tile(np.full(count, trial), 2)
        design = self._design(drug, np.append(doses, np.zeros(count)), patient, trials)
        return self._times_draws(design[:count] - design[count:])

    @cached_property
    def plotted_log_odds_ratio(self) -> Callable[[str, float, int, Subgroup], Floats]:
        """At so many doses from 0 to an end. Kept, since no covariate's slider changes them."""

        @lru_cache(_KEPT_CURVES)
        def plotted(drug: str, end: float, count: int, subgroup: Subgroup) -> Floats:
            return self.log_odds_ratio(drug, np.linspace(0, end, count), patient_in(subgroup))

        return plotted

    def baseline(self, patient: Mapping[str, float]) -> Floats:
        """The patient's log-odds at dose 0 in a typical trial, by draw."""
        design = self._design(next(iter(self.curves)), np.zeros(1), patient)
        return np.asarray(self._times_draws(design)[0] + self._typical_intercept)

    @cached_property
    def _typical_intercept(self) -> Floats:
        """Independent intercepts have no mean: take the trials' risks, weighted by size."""
        model, coefficients = self.posterior.model, self.posterior.coefficients
        for term, span in zip(model.terms, model.spans, strict=True):
            if term.role == "intercept" and isinstance(term.by, ByGroup):
                typical = self._rows(next(iter(self.curves)), np.zeros(1), {})
                others = self.posterior.log_odds(typical)[0]
                risk = np.array(self.trial_shares) @ risk_of(coefficients[span] + others)
                return np.asarray(np.log(risk / (1 - risk)) - others)
        return np.zeros(coefficients.shape[1])

    def new_trial_departure(self, drug: str, doses: Floats, seed: int | None = None) -> Floats:
        """How a new trial's log odds ratio might differ from the mean's; by seed, another's."""
        term = next((term for term in self.posterior.model.terms if term.role == "group"), None)
        if term is None:
            return np.zeros((len(doses), self.posterior.diagnostics.draws))
        columns = term.basis.columns(self._rows(drug, np.append(0.0, doses), {}))
        departures = self._new_trial if seed is None else self._departures(seed)
        return np.asarray((columns[1:] - columns[0]) @ departures)

    @cached_property
    def _new_trial(self) -> Floats:
        return self._departures(0)

    def _departures(self, seed: int) -> Floats:
        """A new trial's coefficients: the varying term's columns by draws."""
        model = self.posterior.model
        number, prior = next((n, t.prior) for n, t in enumerate(model.terms) if t.role == "group")
        assert prior.kind == "scaled"
        scales = self.posterior.pooled("sigma")[
            [model.scales[number, x] for x in prior.scale_of_column]
        ]
        noise = np.random.default_rng(seed).standard_normal(scales.shape)
        if prior.lkj:
            noise = np.einsum("dij,jd->id", self._correlation_root(), noise)
        return np.asarray(scales * noise)

    def _correlation_root(self) -> Floats:
        assert self.posterior.model.correlated
        order, below = (
            len(self.posterior.model.correlated.basis.names),
            self.posterior.pooled("rho"),
        )
        # The ridge covers the rounding of stored draws; only the lower triangle is read.
        matrices = np.tile(np.eye(order) * (1 + order * 2e-5), (below.shape[1], 1, 1))
        matrices[:, *np.tril_indices(order, -1)] = below.T
        return np.linalg.cholesky(matrices).astype(float)


def patient_in(subgroup: Subgroup) -> dict[str, float]:
    return {subgroup.moderator: float(subgroup.level)} if subgroup.moderator else {}
