"""Dose-response curves for the three estimands: the sample, a typical patient and a new trial."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ...arrays import Codes, Floats
from ...errors import EffectLensError, unknown
from ...families.binary import risk_of
from ...model.bases import Curves, Drug, RootDoses
from ...model.factors import ByGroup
from ...model.group_terms import TAU
from ...model.posterior import Posterior
from ...model.summaries import CovariateSummary, Subgroup
from ...model.terms import Term
from ...study.trial import Rows

AVERAGE_TRIAL = -1

_KEPT_CURVES = 16


@dataclass(frozen=True, eq=False)
class CurveDraws:
    """A dose-response posterior's curves. Results are doses by draws."""

    posterior: Posterior
    covariates: Mapping[str, CovariateSummary]
    trial_shares: tuple[float, ...]
    common_to_trials: tuple[str, ...] = ()
    """Drugs whose curve is the same in every trial."""

    @cached_property
    def curves(self) -> dict[str, Drug]:
        basis = self.posterior.model.terms[0].basis
        assert isinstance(basis, Curves | RootDoses)
        return {curve.name: curve for curve in basis.curves}

    def curve(self, drug: str) -> Drug:
        if drug not in self.curves:
            raise EffectLensError(unknown("drug", drug, self.curves))
        return self.curves[drug]

    @cached_property
    def drug_count(self) -> int:
        return sum(len(curve.drugs) for curve in self.curves.values())

    def _rows(
        self,
        drug: str,
        doses: Floats,
        patient: Mapping[str, float],
        trial: Codes | int = AVERAGE_TRIAL,
    ) -> Rows:
        count = len(doses)
        values = {name: patient.get(name, seen.typical) for name, seen in self.covariates.items()}
        taken = np.zeros((count, self.drug_count))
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
            return self.posterior.model.dense_design(self._rows(drug, doses, values, trial))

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
        return self._times_draws(self.contrast_design(drug, doses, patient, trial))

    def contrast_design(
        self,
        drug: str,
        doses: Floats,
        patient: Mapping[str, float],
        trial: Codes | int = AVERAGE_TRIAL,
    ) -> Floats:
        """Doses by coefficients: what multiplies the draws to give `log_odds_ratio`."""
        count = len(doses)
        trials = np.tile(np.full(count, trial), 2)
        design = self._design(drug, np.append(doses, np.zeros(count)), patient, trials)
        return design[:count] - design[count:]

    @cached_property
    def plotted_log_odds_ratio(self) -> Callable[[str, tuple[float, ...], Subgroup], Floats]:
        """For a drug, some doses and a subgroup. Kept, since no covariate's slider changes them."""

        @lru_cache(_KEPT_CURVES)
        def plotted(drug: str, doses: tuple[float, ...], subgroup: Subgroup) -> Floats:
            return self.log_odds_ratio(drug, np.array(doses), patient_in(subgroup))

        return plotted

    @cached_property
    def log_odds_ratio_at(self) -> Callable[[str, float, Subgroup], Floats]:
        """For a drug, one dose and a subgroup. Kept, since every panel asks at the same dose."""

        @lru_cache(_KEPT_CURVES)
        def at(drug: str, dose: float, subgroup: Subgroup) -> Floats:
            return np.asarray(self.log_odds_ratio(drug, np.array([dose]), patient_in(subgroup))[0])

        return at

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
                others = self.posterior.eta(typical)[0]
                risk = np.array(self.trial_shares) @ risk_of(coefficients[span] + others)
                return np.asarray(np.log(risk / (1 - risk)) - others)
        return np.zeros(coefficients.shape[1])

    @cached_property
    def varying(self) -> Term | None:
        """The term by which trials depart from the mean."""
        return next((term for term in self.posterior.model.terms if term.role == "group"), None)

    @cached_property
    def tau(self) -> Floats | None:
        """The sd between trials of any two arms' log odds ratio, where arms depart one by one."""
        names = self.posterior.names["sigma"]
        return self.posterior.pooled("sigma")[names.index(TAU)] if TAU in names else None

    @property
    def has_trial_curves(self) -> bool:
        """Whether each trial has a whole curve of its own, and not just its arms."""
        inputs = self.varying.basis.inputs if self.varying else frozenset()
        return any(kind == "dose" for kind, _ in inputs)

    def _departure_columns(self, drug: str, doses: Floats) -> Floats:
        """The varying term's columns at each dose, less those at dose 0."""
        assert self.varying
        given = np.append(0.0, doses)
        is_own_arm = (given > 0) & (drug not in self.common_to_trials)
        rows = replace(self._rows(drug, given, {}), trial_arm=is_own_arm.astype(np.intp))
        columns = self.varying.basis.columns(rows)
        return np.asarray(columns[1:] - columns[0])

    def new_trial_departure(self, drug: str, doses: Floats, seed: int | None = None) -> Floats:
        """How a new trial's log odds ratio might differ from the mean's; by seed, another's."""
        if self.varying is None:
            return np.zeros((len(doses), self.posterior.diagnostics.draws))
        departures = self._new_trial if seed is None else self._departures(seed)
        return self._departure_columns(drug, doses) @ departures

    def between_trial_sd(self, drug: str, dose: float) -> Floats | None:
        """τ for the log odds ratio at this dose, by draw; None where trials share one curve."""
        if self.varying is None:
            return None
        columns = self._departure_columns(drug, np.array([dose]))[0]
        if not columns.any():
            return None
        loadings = columns[:, None] * self._scales
        if self.posterior.model.correlated:
            loadings = np.einsum("id,dij->jd", loadings, self.posterior.correlation_root)
        return np.asarray(np.linalg.norm(loadings, axis=0))

    @cached_property
    def _new_trial(self) -> Floats:
        return self._departures(0)

    @cached_property
    def _scales(self) -> Floats:
        """The varying term's columns by draws."""
        model, term = self.posterior.model, self.varying
        assert term and term.prior.kind == "scaled"
        number = model.terms.index(term)
        positions = [model.scales[number, name] for name in term.prior.scale_of_column]
        return self.posterior.pooled("sigma")[positions]

    def _departures(self, seed: int) -> Floats:
        """A new trial's coefficients: the varying term's columns by draws."""
        noise = np.random.default_rng(seed).standard_normal(self._scales.shape)
        if self.posterior.model.correlated:
            noise = np.einsum("dij,jd->id", self.posterior.correlation_root, noise)
        return np.asarray(self._scales * noise)


def patient_in(subgroup: Subgroup) -> dict[str, float]:
    return {subgroup.moderator: float(subgroup.level)} if subgroup.moderator else {}
