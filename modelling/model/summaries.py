"""What pages need to know of the sample. Computed at fit time; none of it is a patient's row."""

from typing import NamedTuple

from ..families.base import ObservedCurve
from ..study.spec import Frozen
from .posterior import Diagnostics

HIDDEN = "hidden"
"""What a table shows for a small count, and for one from which that could be worked out."""


class Estimate(Frozen):
    mean: float
    median: float
    lower: float
    upper: float


class OutcomeCount(Frozen):
    """The outcomes of a band or level of something. None is hidden, or does not apply."""

    label: str
    patients: int | None
    events: int | None
    others: int | None
    crude: float | None
    """Their risk, mean or rate."""


class CovariateSummary(Frozen):
    typical: float
    """The mean, or the commonest level's position."""
    low: float = 0.0
    high: float = 0.0
    """A number's 0.5th and 99.5th percentiles, or nearer the middle in a small trial."""
    whole_numbers: bool = False
    has_missing: bool = False
    of_trials: bool = False
    """Whether it describes whole trials, so that its interaction is a meta-regression."""
    shares: tuple[float, ...] = ()
    """Of patients, by level; only for a moderator."""
    rare_levels: tuple[int, ...] = ()
    by_outcome: tuple[OutcomeCount, ...]


class Neighbourhoods(Frozen):
    """How crowded the trial was around any patient, in coarse cells."""

    coarse_cuts: dict[str, tuple[float, ...]]
    """For the covariates that are looked at all together; a category has no cuts."""
    crowds: dict[str, int]
    """Patients per cell of those covariates, where there were enough to store; capped."""
    fine_cuts: dict[str, tuple[float, ...]]
    gaps: tuple[tuple[str, int, str, int], ...]
    """Two covariates' bands that are each common but were seldom seen together."""


class PredictiveFit(Frozen):
    """One estimate of out-of-sample fit, as expected log predictive density: higher is better."""

    elpd: float
    se: float
    parameters: float
    gain: float = 0.0
    gain_se: float = 0.0
    """Against the model that this one extends, from paired differences."""


class ComparedModel(Frozen):
    name: str
    extends: str | None
    loo: PredictiveFit
    waic: PredictiveFit
    max_pareto_k: float
    high_pareto_k: int
    refitted: int
    """Points whose LOO comes from refitting without them."""
    diagnostics: Diagnostics

    @property
    def improves(self) -> bool:
        """Whether LOO favours it over the model it extends by two standard errors."""
        return self.loo.gain > 2 * self.loo.gain_se


class RateBin(Frozen):
    """Patients with about the same dose or prediction, and their crude risk, mean or rate."""

    mean: float
    patients: int
    rate: float


class Performance(Frozen):
    """Out of sample, by LOO."""

    c_index: float | None
    brier: float | None
    calibration: tuple[RateBin, ...]


class Histogram(Frozen):
    edges: tuple[float, ...]
    counts: tuple[int, ...]


class MeasureSpread(Frozen):
    """One measure's posterior medians, over the trial's patients."""

    histogram: Histogram
    percentiles: tuple[float, float, float]
    """The 5th, 50th and 95th."""
    by_baseline: tuple[tuple[float, float, float], ...]
    """The same, within each band of baseline risk."""


class Quarter(Frozen):
    patients: int
    baseline_risk: float
    modelled: Estimate
    observed: Estimate | None


class AverageEffect(Frozen):
    measures: dict[str, Estimate]
    probability_lower: float
    """That the treated arm has the lower risk, mean or rate."""


class Population(Frozen):
    """The study's own comparison, under one model."""

    average: AverageEffect
    spreads: dict[str, MeasureSpread]
    baseline_bands: tuple[float, ...]
    quarters: tuple[Quarter, ...]


class Sensitivity(Frozen):
    name: str
    prior_scale: float
    average: AverageEffect
    diagnostics: Diagnostics


class PredictiveCheck(Frozen):
    kind: str
    label: str
    observed: float
    replicated: Estimate
    probability_higher: float
    advice: str = ""
    """What to do, where a miss shows that the family is the wrong one."""


class StudiedDose(Frozen):
    """What the trials say of one dose against none, by maximum likelihood and with no curve."""

    dose: float
    is_band: bool
    """Whether it stands for a band of patients' own doses, of which `dose` is the mean."""
    patients: int
    trials: int
    contrast: float | None = None
    """Between the two linear predictors, such as a log odds ratio."""
    se: float | None = None
    """Both None where the trials do not compare it with dose 0, or an arm had no events."""
    replicated: Estimate | None = None
    """Where that estimate lies in 95% of replicated meta-analyses, if the curve is right."""
    probability_higher: float | None = None
    """That a replicate's estimate exceeds the observed one."""


class TrialArm(Frozen):
    """One arm's modelled effect against dose 0 in its own trial."""

    trial: str
    curve: str
    dose: float
    patients: int
    contrast: Estimate


class Exposure(Frozen):
    """Who took the drug or drugs behind one curve."""

    bins: tuple[RateBin, ...]
    percentiles: tuple[float, ...]
    """Of its takers' doses: the 5th, 10th and on to the 95th."""
    largest_by_trial: dict[str, float]
    largest_by_subgroup: tuple[float, ...]
    smallest_by_subgroup: tuple[float, ...]
    """Between 0 and this, too, a curve is extrapolated."""
    most_studied: float
    """The dose that most patients took or, where doses are patients' own, their median."""
    studied: tuple[StudiedDose, ...] = ()
    mesh: tuple[float, ...]
    """The doses at which its sample-averaged differences are stored."""
    is_linear_beyond: bool = False
    """Whether straight lines join them beyond the data, as in format 1."""


class Subgroup(Frozen):
    """The whole sample, or one level of a moderator."""

    label: str
    moderator: str | None = None
    level: int = 0


class DoseSummary(Frozen):
    exposures: dict[str, Exposure]
    has_untreated: bool
    untreated: RateBin | None
    trial_shares: tuple[float, ...]
    subgroups: tuple[Subgroup, ...]
    checks: tuple[PredictiveCheck, ...]
    arms: tuple[TrialArm, ...] = ()
    """Only where each arm has a departure of its own."""
    ats: tuple[float, ...] = (0.0,)
    """The times or levels at which sample-averaged differences are stored."""


class Modification(Frozen):
    """A test of whether one covariate changes the odds ratio, which no prior enters."""

    covariate: str
    statistic: float
    degrees: int
    """The score statistic is chi-squared with these degrees of freedom where it does not."""
    p_value: float
    is_strong: bool
    """Beyond chance, allowing for the number of covariates and for any stronger one."""


class ExtremeCases(Frozen):
    """The crude odds ratio of two arms, had every lost outcome gone one way or the other."""

    pair: tuple[int, int]
    """The treated arm, then the control."""
    lowest: float
    highest: float


class PriorConflict(Frozen):
    """A prior that holds an answer away from the data."""

    model: str
    prior: str
    """Its key under [priors]."""
    answer: str
    data_is_higher: bool
    levels: tuple[tuple[str, int], ...] = ()
    """Where it holds only the answers for some categories' levels: those, by position."""


class Observed(Frozen):
    """Two arms compared within trials, adjusted for nothing. None is hidden, or cannot be estimated."""

    patients: int | None = None
    levels: tuple[float, float] | None = None
    """The treated arm's risk, mean or rate, then the control's; None where they would mix trials."""
    effect: Estimate | None = None
    """The family's own contrast, such as the odds ratio."""
    difference: Estimate | None = None


class CrudeComparison(Frozen):
    pair: tuple[int, int]
    """The treated arm, then the control."""
    trials: int
    """How many hold both; 1 where the study is one trial."""
    observed: Observed


class SubgroupEffect(Frozen):
    """The study's own comparison among some patients: as observed, and under the model with interactions."""

    covariate: str | None
    """None for all patients."""
    label: str
    observed: Observed
    effect: Estimate
    """The family's own contrast, from the mean of its patients' differences in the linear predictor."""
    difference: Estimate


class Heterogeneity(Frozen):
    """How the study's own comparison differs between patients, under the model with interactions."""

    subgroups: tuple[SubgroupEffect, ...]
    effect_sd: Estimate
    """Of patients' log ratios, or of their mean differences."""
    difference_sd: Estimate


class Measured(NamedTuple):
    """A classical estimate on the linear predictor's scale."""

    value: float
    se: float


class ObservedArm(NamedTuple):
    """One arm or margin of one trial or centre, by itself. None is hidden, or unknown."""

    group: int
    arm: int
    patients: int | None
    eta: Measured | None


class SplitEvidence(Frozen):
    """Two arms' difference in the trials that gave both, and through all the other trials."""

    pair: tuple[int, int]
    trials: int
    direct: Measured
    indirect: Measured
    p_value: float
    """Two-sided, for the gap between them, with no allowance for the other comparisons."""


class Summaries(Frozen):
    patients: int
    by_arm: tuple[OutcomeCount, ...]
    table_one: tuple[tuple[str, ...], ...]
    """Rows of text, headings first."""
    covariates: dict[str, CovariateSummary]
    neighbourhoods: Neighbourhoods
    extreme_cases: tuple[ExtremeCases, ...] = ()
    observed: tuple[ObservedCurve, ...] = ()
    """By arm, where the outcome has times or levels."""
    observed_arms: tuple[ObservedArm, ...] = ()
    """Where a study with arms has several trials or centres."""
    splits: tuple[SplitEvidence, ...] = ()
    family_checks: tuple[PredictiveCheck, ...] = ()
    ladder: tuple[ComparedModel, ...] = ()
    performance: Performance | None = None
    populations: dict[str, Population] | None = None
    sensitivity: tuple[Sensitivity, ...] = ()
    modifications: tuple[Modification, ...] = ()
    prior_conflicts: tuple[PriorConflict, ...] | None = None
    """None in a fit from before priors were checked."""
    dose: DoseSummary | None = None
    crude: tuple[CrudeComparison, ...] = ()
    heterogeneity: Heterogeneity | None = None
