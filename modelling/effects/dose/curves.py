"""Dose-response curves for the three estimands: the sample, a typical patient and a new trial."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ...arrays import Codes, Floats
from ...errors import EffectLensError, unknown
from ...families.base import Predictor
from ...model.bases import Curves, Drug, RootDoses
from ...model.factors import ByGroup
from ...model.group_terms import TAU
from ...model.posterior import Posterior
from ...model.summaries import CovariateSummary, Subgroup
from ...model.terms import Term
from ...study.trial import Rows
from ..averaging import average_patient

AVERAGE_TRIAL = -1

_KEPT_CURVES = 16


@dataclass(frozen=True, eq=False)
class CurveDraws:
    """A dose-response posterior's curves. Results are doses by draws.

    A contrast is the linear predictor at a dose less that at dose 0, such as a log odds ratio.
    """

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

    def contrast(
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
        """Doses by coefficients: what multiplies the draws to give `contrast`."""
        count = len(doses)
        trials = np.tile(np.full(count, trial), 2)
        design = self._design(drug, np.append(doses, np.zeros(count)), patient, trials)
        return design[:count] - design[count:]

    @cached_property
    def plotted_contrast(self) -> Callable[[str, tuple[float, ...], Subgroup], Floats]:
        """For a drug, some doses and a subgroup. Kept, since no covariate's slider changes them."""

        @lru_cache(_KEPT_CURVES)
        def plotted(drug: str, doses: tuple[float, ...], subgroup: Subgroup) -> Floats:
            return self.contrast(drug, np.array(doses), patient_in(subgroup))

        return plotted

    @cached_property
    def contrast_at(self) -> Callable[[str, float, Subgroup], Floats]:
        """For a drug, one dose and a subgroup. Kept, since every panel asks at the same dose."""

        @lru_cache(_KEPT_CURVES)
        def at(drug: str, dose: float, subgroup: Subgroup) -> Floats:
            return np.asarray(self.contrast(drug, np.array([dose]), patient_in(subgroup))[0])

        return at

    @cached_property
    def _rival(self) -> CurveDraws | None:
        """A competing event's curves."""
        return replace(self, posterior=self.posterior.rival) if self.posterior.rival else None

    def change(
        self, drug: str, doses: Floats, patient: Mapping[str, float], trial: int = AVERAGE_TRIAL
    ) -> Predictor:
        """All that each dose adds to a patient's predictor at dose 0."""
        return Predictor(
            self.contrast(drug, doses, patient, trial),
            self._auxiliary_change(drug, doses),
            self._rival.change(drug, doses, patient, trial) if self._rival else None,
        )

    def plotted_change(self, drug: str, doses: Floats, subgroup: Subgroup) -> Predictor:
        """The same for the mean curve, at doses that will be asked for again."""
        return Predictor(
            self.plotted_contrast(drug, tuple(doses.tolist()), subgroup)
            if len(doses) > 1
            else self.contrast_at(drug, float(doses[0]), subgroup)[None],
            self._auxiliary_change(drug, doses),
            self._rival.plotted_change(drug, doses, subgroup) if self._rival else None,
        )

    def _auxiliary_change(self, drug: str, doses: Floats) -> Floats:
        carriers = self.posterior.model.carriers(self._rows(drug, np.append(0.0, doses), {}))
        return self.posterior.auxiliary(carriers[1:] - carriers[0])

    def baseline(self, patient: Mapping[str, float]) -> Predictor:
        """The patient at dose 0 in a typical trial."""
        return self._typical.moved(self._unlike_typical(patient))

    def _unlike_typical(self, patient: Mapping[str, float]) -> Predictor:
        drug, none = next(iter(self.curves)), np.zeros(1)
        typical = self.posterior.model.dense_design(self._rows(drug, none, {}))
        eta = self._times_draws(self._design(drug, none, patient) - typical)
        rival = self._rival._unlike_typical(patient) if self._rival else None
        return Predictor(eta, np.zeros((1, 1, 1)), rival)

    @cached_property
    def _typical(self) -> Predictor:
        """Independent intercepts have no mean: average over the trials, weighted by size."""
        drug, terms = next(iter(self.curves)), self.posterior.model.terms
        if not any(term.role == "intercept" and isinstance(term.by, ByGroup) for term in terms):
            return self.posterior.predictor(self._rows(drug, np.zeros(1), {}))
        count = len(self.trial_shares)
        rows = self._rows(drug, np.zeros(count), {}, np.arange(count))
        rows = replace(rows, trial_arm=np.full(count, -1))
        return average_patient(self.posterior, rows, np.array(self.trial_shares))

    def typical_levels(self, ats: Floats) -> Floats:
        """A typical patient's mean risk or rate at dose 0, at each of these rising times."""
        return np.asarray(self.posterior.model.family.levels(self._typical, ats).mean(axis=(1, 2)))

    @cached_property
    def varying(self) -> Term | None:
        """The term by which trials depart from the mean."""
        return next((term for term in self.posterior.model.terms if term.role == "group"), None)

    @cached_property
    def tau(self) -> Floats | None:
        """The sd between trials of any two arms' contrast, where arms depart one by one."""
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
        """How a new trial's contrast might differ from the mean's; by seed, another's."""
        if self.varying is None:
            return np.zeros((len(doses), self.posterior.diagnostics.draws))
        departures = self._new_trial if seed is None else self._departures(seed)
        return self._departure_columns(drug, doses) @ departures

    def between_trial_sd(self, drug: str, dose: float) -> Floats | None:
        """τ for the contrast at this dose, by draw; None where trials share one curve."""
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
