"""The study file's schema. A fit stores the same schema with every default resolved."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    StrictBool,
    model_validator,
)

from .limits import MAX_OUTCOME_LEVELS

OTHER_CENTRES = "Other centres"
NOT_RECORDED = "Not recorded"
"""The level that a category takes where its value is missing."""

MAX_KNOTS = 6

_YES = re.compile(r"(\d+[ _.=:-]+)?(yes|y|x|true|ja|oui|s[ií])|1", re.IGNORECASE)


def as_label(value: object) -> object:
    """Spell a number or boolean as the level it names: 1, 1.0 and "1" are one level."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) else value


Label = Annotated[str, BeforeValidator(as_label)]


def event_name(subject: str, event: str | None) -> str:
    """What is counted, such as "died = 0". Only a plain 1 or yes goes without saying."""
    return subject if event is None or _YES.fullmatch(event) else f"{subject} = {event}"


def toml_key(name: str) -> str:
    """A name as it must be written to the left of `=` in a study file."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def check_weights(weights: Sequence[float]) -> None:
    """Each patient counts at their first bad outcome, which must therefore be their worst."""
    if not all(earlier >= later for earlier, later in pairwise((1, *weights, 0))):
        raise ValueError(
            "further outcomes' weights must lie from 0 to 1, none above the one before. A patient "
            "counts at their worst outcome, so make that the main one and list the rest in order"
        )


class Frozen(BaseModel):
    """An immutable record that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


type Kind = Literal["binary", "time", "continuous", "ordinal", "count"]

_KEYS_OF_KIND: dict[Kind, set[str]] = {
    "binary": {"event", "or_columns", "total", "percent", "blank"},
    "time": {"event", "competing", "labels", "time", "time_unit", "at", "blank"},
    "continuous": {"unit", "total", "se", "sd", "missing"},
    "ordinal": {"levels", "labels", "at", "missing"},
    "count": {"time", "time_unit", "at", "total", "blank", "missing"},
}
"""The keys under [outcome] that only some kinds take."""


class Outcome(Frozen):
    column: str
    harmful: StrictBool
    """Whether the event, or a higher or later value, is the worse."""
    kind: Kind | None = None
    """Binary by default. Writing "binary" out says that differences in follow-up are to be ignored."""
    event: Label | None = None
    or_columns: tuple[str, ...] = ()
    """Further columns, coded alike: the event in any of them counts."""
    competing: tuple[Label, ...] = ()
    """Values that rule the event out. Any other value is censoring."""
    time: str | None = None
    """The column of follow-up, or of person-time."""
    time_unit: str | None = None
    at: float | str | None = None
    """The time, or the level, that pages and commands start from."""
    levels: tuple[Label, ...] = ()
    labels: dict[str, str] = Field(default_factory=dict)
    """Names to show for levels, or for competing events."""
    unit: str | None = None
    total: str | None = None
    """The column of patients, where a row sums up several."""
    se: str | None = None
    sd: str | None = None
    frequency: str | None = None
    """The column of how many alike patients each row stands for."""
    percent: StrictBool | None = None
    """Whether the column is a percentage of `total`; None leaves it to be checked."""
    blank: Label | None = None
    """What an empty cell means."""
    missing: tuple[Label, ...] | None = None
    """Codes that stand for no value. An empty list says that every value is real."""
    label: str | None = None
    horizon: str | None = None

    @property
    def name(self) -> str:
        """The label, or else the column and which of its values is the event."""
        return self.label or event_name(self.column, self.event)

    @property
    def competing_name(self) -> str:
        """Such as "death or transplant". A bare code names nothing."""
        names = [self.labels.get(each, each) for each in self.competing]
        if any(map(str.isdecimal, names)):
            return "a competing event"
        return " or ".join(name if name.islower() else f"“{name}”" for name in names)

    @property
    def is_aggregate(self) -> bool:
        """Whether a row sums up several patients, as a paper's table does."""
        return bool(self.total or self.se)

    @property
    def counts_patients(self) -> bool:
        """False where arms' means come with standard errors alone, so that their sizes are unknown."""
        return bool(self.total or not self.se)

    @model_validator(mode="after")
    def _check(self) -> Self:
        kind = self.kind or "binary"
        given = self.model_dump(exclude_defaults=True).keys() - _KEYS_OF_KIND[kind]
        for key in sorted(given):
            if kinds := [f'"{name}"' for name, keys in _KEYS_OF_KIND.items() if key in keys]:
                raise ValueError(
                    f"`{key}` belongs to kind = {' or '.join(kinds)}, not to a {kind} outcome"
                )
        if self.frequency and self.is_aggregate:
            raise ValueError("give `total` if the column counts events, or `frequency`, not both")
        if self.percent and not self.total:
            raise ValueError("`percent` needs `total`, the column of patients")
        if kind == "time" and not self.time:
            raise ValueError('kind = "time" needs `time`, the column of follow-up')
        if self.event in self.competing:
            raise ValueError("the `event` cannot also be `competing`")
        if (self.se and self.sd) or (self.sd and not self.total):
            raise ValueError("arms' means take `se`, or `sd` with `total`")
        if kind == "continuous" and self.total and not (self.se or self.sd):
            raise ValueError("with `total`, each row is a mean: name its `se` or `sd` column too")
        if len(set(self.levels)) < len(self.levels):
            raise ValueError("a level is listed twice")
        if self.levels and not 2 <= len(self.levels) <= MAX_OUTCOME_LEVELS:
            raise ValueError(f"an ordinal outcome has 2 to {MAX_OUTCOME_LEVELS} `levels`")
        if set(self.levels) & set(self.missing or ()):
            raise ValueError("a value cannot be in both `levels` and `missing`")
        return self


class FurtherOutcome(Outcome):
    weight: float = 1.0
    """Its starting weight in the net benefit, where the main outcome weighs 1."""


class TreatmentFactor(Frozen):
    """One of the things that a factorial trial randomised."""

    reference: Label | None = None
    levels: tuple[Label, ...] = ()
    labels: dict[str, str] = Field(default_factory=dict)
    merge: dict[str, Label] = Field(default_factory=dict)
    """Codes to be read as another, such as H = "M"."""
    shares: tuple[PositiveFloat, ...] = ()
    """How its levels are weighted in an average over them; by default, as they were allocated."""


class Treatment(Frozen):
    column: str | None = None
    columns: tuple[str, ...] = ()
    """The factors of a factorial trial. Its arms are the combinations of their levels."""
    factors: dict[str, TreatmentFactor] = Field(default_factory=dict)
    reference: Label | None = None
    compare: tuple[Label, Label] | None = None
    """Treated, then control."""
    levels: tuple[Label, ...] = ()
    labels: dict[str, str] = Field(default_factory=dict)
    """Names to show for levels, such as Y = "aspirin"."""

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that hold what was randomised."""
        return (self.column,) if self.column else self.columns

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.column is None) == (not self.columns) or len(self.columns) == 1:
            raise ValueError(
                "give either `column`, or `columns` with two or more randomised factors"
            )
        if self.factors and not self.columns:
            raise ValueError("`factors` belongs to a factorial trial, which names its `columns`")
        if len(set(self.labels.values())) < len(self.labels):
            raise ValueError("two arms have the same label")
        return self


class Groups(Frozen):
    column: str
    intercepts: Literal["independent", "pooled"] | None = None
    """By default trials' are independent, and those of many small centres are pooled."""
    between_trials: Literal["shared", "none"] = "shared"
    """In a study with arms, whether the effect may vary between them."""
    split_by: str | None = None
    """A second column, such as the year, that tells apart trials of one name."""

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that together name a trial."""
        return (self.column, self.split_by) if self.split_by else (self.column,)


class Covariate(Frozen):
    kind: Literal["smooth", "linear", "category", "ordinal"] | None = None
    label: str | None = None
    unit: str | None = None
    levels: tuple[Label, ...] = ()
    labels: dict[str, str] = Field(default_factory=dict)
    limits: tuple[float, float] | None = None
    """The ends of its slider."""
    missing: tuple[Label, ...] | None = None
    """Codes that stand for no value. An empty list says that every value is real."""
    blank: Label | None = None
    """What an empty cell means."""
    transform: Literal["log", "none"] | None = None
    """The scale on which a number is modelled. "none" says that far values are meant as they are."""
    baseline: StrictBool = False
    """Vouches that it was known before randomisation, whatever it looks like."""
    wiggle: PositiveFloat = 0.25
    """A smooth's prior root mean square on the log-odds scale, when its scale is 1."""

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("smooth", "linear")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.limits and self.limits[0] >= self.limits[1]:
            raise ValueError("limits must be [lowest, highest]")
        if self.levels and self.is_numeric:
            raise ValueError(f"a {self.kind} covariate has no levels")
        if len(set(self.levels)) < len(self.levels):
            raise ValueError("a level is listed twice")
        return self


class Dose(Frozen):
    column: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    """Drug name to its own dose column, for patients on several drugs at once."""
    unit: str = "dose units"
    scale: PositiveFloat | None = None
    equivalents: dict[str, PositiveFloat] = Field(default_factory=dict)
    common_scale: StrictBool | None = None
    """Whether equal doses of different drugs are meant to be alike; see `has_common_scale`."""
    knots: Literal["smooth", "auto"] | Annotated[int, Field(ge=0, le=MAX_KNOTS, strict=True)] = (
        "smooth"
    )
    boundary: Literal["largest", "trial_mean"] = "largest"
    moderators: tuple[str, ...] = ()
    pool_drugs: bool = False
    between_trials: Literal["shared", "correlated", "none"] = "shared"
    pool_across_trials: tuple[Label, ...] = ()
    """Drugs whose curve is the same in every trial."""
    cumulative: bool = False
    """The dose is what was taken, not what was assigned."""

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that hold doses."""
        return (self.column,) if self.column else tuple(self.columns.values())

    @property
    def is_smooth(self) -> bool:
        """Whether curves are penalised smooths, as opposed to splines with knots."""
        return self.knots == "smooth"

    @property
    def has_common_scale(self) -> bool:
        """Whether the study says that drugs may be compared dose for dose."""
        if self.common_scale is not None:
            return self.common_scale
        return bool(self.equivalents) or self.pool_drugs or "equivalent" in self.unit.casefold()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.column is None) == (not self.columns):
            raise ValueError("give either `column`, or `columns` with a dose column per drug")
        if self.pool_drugs and self.pool_across_trials:
            raise ValueError(
                'with pool_drugs there is one curve: use between_trials = "none" '
                "in place of pool_across_trials"
            )
        return self


class Prior(Frozen):
    """A coefficient's prior on the log-odds scale."""

    family: Literal["normal", "student_t", "flat"] = "normal"
    centre: float = 0.0
    scale: PositiveFloat = 10.0
    df: PositiveFloat = 5.0


class ScalePrior(Frozen):
    """A standard deviation's prior. A half-Cauchy is a half-t with df = 1."""

    family: Literal["exponential", "half_t"] = "exponential"
    scale: PositiveFloat = 1.0
    df: PositiveFloat = 4.0


def _half_t(df: float, scale: float) -> ScalePrior:
    return ScalePrior(family="half_t", df=df, scale=scale)


def _filled_in(given: object, defaults: dict[str, Any]) -> object:
    """A table of priors in which each that is given in part has its other keys from `defaults`."""
    if not isinstance(given, dict):
        return given
    return given | {
        key: defaults[key] | prior
        for key, prior in given.items()
        if isinstance(prior, dict) and isinstance(defaults.get(key), dict)
    }


class Priors(Frozen):
    coding: Literal["symmetric", "reference"] = "symmetric"
    """Whether priors treat all levels alike, or sit on differences from the first level."""
    intercept: Prior = Field(default_factory=lambda: Prior(scale=5))
    treatment: Prior = Field(default_factory=lambda: Prior(scale=2.5))
    covariate: Prior = Field(default_factory=lambda: Prior(scale=2.5))
    interaction: Prior | None = None
    """A fixed prior on interactions, in place of the scales that `interaction_spread` learns."""
    modifier: Prior = Field(default_factory=lambda: Prior(scale=3))
    dose: Prior = Field(default_factory=lambda: Prior(family="student_t", scale=2.5))
    smooth_scale: ScalePrior = Field(default_factory=ScalePrior)
    interaction_spread: ScalePrior = Field(default_factory=lambda: _half_t(2, 0.3))
    interaction_scale: ScalePrior = Field(default_factory=lambda: ScalePrior(scale=0.5))
    curve_scale: ScalePrior = Field(default_factory=lambda: _half_t(3, 0.4))
    group_scale: ScalePrior = Field(default_factory=lambda: _half_t(4, 0.3))
    lkj: PositiveFloat = 2.0
    baseline_scale: ScalePrior = Field(default_factory=ScalePrior)
    """For how far the log hazard wanders over time."""
    departure_scale: ScalePrior = Field(default_factory=lambda: ScalePrior(scale=0.5))
    """For how far an arm's effect changes with time, or between an ordinal's cut points."""
    shape: Prior = Field(default_factory=lambda: Prior(scale=2))
    """For the logarithms of σ, of a count's dispersion and of the gaps between cut points."""

    @model_validator(mode="before")
    @classmethod
    def _keep_other_keys(cls, given: object) -> object:
        defaults = cls.model_construct().model_dump() | {"interaction": {"scale": 0.25}}
        return _filled_in(given, defaults)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in ("treatment", "covariate", "interaction", "modifier", "dose", "shape"):
            prior: Prior = getattr(self, name) or Prior()
            if prior.family == "flat":
                raise ValueError(f"{name}: only the intercept's prior may be flat")
            if prior.centre and name not in ("dose", "shape") and self.coding == "symmetric":
                raise ValueError(f'{name}: a centre other than 0 needs coding = "reference"')
        return self


class Models(Frozen):
    """The model that answers by default, and the ladder's optional models."""

    default: Literal["constant", "interaction"] | None = None
    modifiers: tuple[str, ...] = ()
    """Covariates that the protocol expected to change the effect: they interact in every model."""
    subgroups: dict[str, tuple[float, ...] | tuple[tuple[Label, ...], ...]] = Field(
        default_factory=dict
    )
    """Per covariate: cut points, or sets of levels; an empty list keeps each level apart."""
    clusters: Annotated[int, Field(ge=2, le=20)] | None = None
    ordinal: tuple[str, ...] = ()
    """Categories to try as ordinal, in one more model."""


class Context(Frozen):
    """What a clinician should know beside the answer."""

    enrolled: str | None = None
    period: str | None = None
    follow_up: str | None = None
    not_modelled: tuple[str, ...] = ()


class Study(Frozen):
    outcome: Outcome
    title: str = "Untitled study"
    credit: str | None = None
    simulated: bool = False
    data: str | None = None
    """The data file, relative to the study file. Never stored in a fit."""
    sheet: Label | None = None
    """Which sheet of a workbook, or data frame of an R workspace, holds the data."""
    id: str | Literal[False] | None = None
    """The column that names patients; false says that a repeated id is no mistake."""
    where: dict[str, Label | tuple[Label, ...]] = Field(default_factory=dict)
    """Only rows with these values are read."""
    one_trial: StrictBool = False
    """Vouches that all were randomised together, though a column seems to name several trials."""
    as_written: StrictBool = False
    """Vouches for doses and totals that look like codes, and for arms whose names look like slips."""
    missing_outcome: Literal["exclude", "error"] = "exclude"
    treatment: Treatment | None = None
    groups: Groups | None = None
    covariates: dict[str, Covariate] = Field(default_factory=dict)
    dose: Dose | None = None
    further_outcomes: tuple[FurtherOutcome, ...] = ()
    priors: Priors = Field(default_factory=Priors)
    models: Models = Field(default_factory=Models)
    context: Context = Field(default_factory=Context)
    patients: dict[str, dict[str, float | Label]] = Field(default_factory=dict)
    """Example patients for the Patient page, by name."""

    @property
    def roles(self) -> list[tuple[str, str]]:
        """Each column that the model reads, and as what."""
        dose = self.dose
        by_drug = dose.columns if dose else {}
        covariates = dict.fromkeys((*self.covariates, *(dose.moderators if dose else ())))
        roles = [
            (self.outcome.column, "the outcome"),
            (self.outcome.total, "the total"),
            (self.outcome.frequency, "the frequency"),
            (self.outcome.time, "the time"),
            (self.outcome.se, "the standard error"),
            (self.outcome.sd, "the standard deviation"),
            *((name, "the treatment") for name in (self.treatment.names if self.treatment else ())),
            (self.groups.column if self.groups else None, "the group"),
            (dose.column if dose else None, "the dose"),
            *((name, f"the dose of {drug}") for drug, name in by_drug.items()),
            *((outcome.column, "a further outcome") for outcome in self.further_outcomes),
            *((name, "a covariate") for name in covariates),
        ]
        return [(column, role) for column, role in roles if column is not None]

    @property
    def columns(self) -> list[str]:
        """The columns that the model reads."""
        return list(dict.fromkeys(column for column, _ in self.roles))

    @property
    def has_centres(self) -> bool:
        """Whether its groups are the centres of one trial, as opposed to trials of their own."""
        return bool(self.groups and self.groups.intercepts == "pooled" and not self.dose)

    @property
    def group_word(self) -> str:
        return "centre" if self.has_centres else "trial"

    def covariate_label(self, name: str) -> str:
        return self.covariates[name].label or name

    def arm_label(self, arm: str) -> str:
        return self.treatment.labels.get(arm, arm) if self.treatment else arm

    @model_validator(mode="before")
    @classmethod
    def _spread_by_design(cls, given: Any) -> Any:
        """The default for `group_scale` depends on what varies between trials.

        A spline's columns each do, so theirs is narrow. With arms there are often so few trials
        that only a heavier tail leaves room for a large τ.
        """
        if not isinstance(given, dict) or not isinstance(priors := given.get("priors", {}), dict):
            return given
        dose, spread = given.get("dose"), dict[str, Any]()
        if isinstance(dose, dict) and dose.get("knots", "smooth") != "smooth":
            spread = {"group_scale": {"scale": 0.1}}
        elif given.get("groups") and not dose:
            spread = {"group_scale": {"df": 1, "scale": 0.2}}
        return given | {"priors": _filled_in(spread | priors, spread)} if spread else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.dose is None and self.treatment is None:
            raise ValueError("a study needs a [treatment] table, a [dose] table or both")
        if self.dose and self.groups and self.groups.between_trials != "shared":
            raise ValueError("with doses, `between_trials` belongs under [dose]")
        if self.groups and (self.models.subgroups or self.models.clusters):
            raise ValueError(
                "with [groups], name `modifiers` in place of `subgroups` or `clusters`"
            )
        if self.dose and self.treatment and self.treatment.columns:
            raise ValueError("with doses, give each drug's dose column under [dose] `columns`")
        if any(o.frequency not in (None, self.outcome.frequency) for o in self.further_outcomes):
            raise ValueError("`frequency` belongs under [outcome], and holds for every outcome")
        if () in self.where.values():
            raise ValueError("where: an empty list would leave no rows")
        if self.dose and (self.further_outcomes or self.models != Models()):
            raise ValueError("further_outcomes and [models] belong to studies without [dose]")
        if any(outcome.kind not in (None, "binary") for outcome in self.further_outcomes):
            raise ValueError(
                "further_outcomes are binary; fit any other kind in a study of its own"
            )
        check_weights([outcome.weight for outcome in self.further_outcomes])
        outcomes = (self.outcome, *self.further_outcomes)
        if self.further_outcomes and any(outcome.is_aggregate for outcome in outcomes):
            raise ValueError("further_outcomes need one row per patient, not counts")
        return self
