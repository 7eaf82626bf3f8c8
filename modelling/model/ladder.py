"""The models for a study with arms, from treatment alone up to effects that vary."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ..errors import EffectLensError
from ..study.limits import MAX_GROUPS, SMALLEST_COUNT
from ..study.spec import NOT_RECORDED, as_label
from ..study.trial import Trial
from .auxiliary_terms import completed
from .bases import ArmContrasts, Constant, Joined
from .covariate_terms import covariate_terms
from .factors import ByCluster, BySubgroup, Split
from .group_terms import departure_terms, intercept_term
from .summaries import ComparedModel, Modification
from .terms import Model, Scaled, Term
from .treatment_terms import arm_indicators, treatment_terms

CONSTANT = "constant"
INTERACTION = "interaction"

DESCRIPTIONS = {
    "treatment": "Treatment only",
    "categories": "Plus categories",
    "linear": "Plus linear covariates",
    CONSTANT: "One {effect} for all",
    INTERACTION: "Interactions",
    "subgroups": "Subgroups",
    "clusters": "Clusters",
    "ordinal": "Ordinal coding",
}
"""Every model of the ladder, in order. Those after the one with a single effect each extend it in their own way."""


def arms_model(
    trial: Trial,
    covariates: Iterable[str] | None = None,
    *,
    smooth: bool = True,
    ordinal: tuple[str, ...] = (),
    interact: bool = False,
) -> Model:
    """The arms, adjusted for these covariates (by default all) and for any named modifiers."""
    study, terms = trial.study, list[Term]()
    chosen = {*(study.covariates if covariates is None else covariates), *study.models.modifiers}
    for name in filter(chosen.__contains__, study.covariates):
        terms += covariate_terms(
            trial, name, smooth=smooth, ordinal=name in ordinal, interact=interact
        )
    terms = [intercept_term(trial, terms), *treatment_terms(trial), *terms, *departure_terms(trial)]
    return completed(trial, terms, ArmContrasts(count=len(trial.arms)))


def main_models(trial: Trial) -> dict[str, Model]:
    """The two answers that every fit keeps. With no covariates there is only the first."""
    models = {CONSTANT: arms_model(trial)}
    if trial.study.covariates:
        models[INTERACTION] = arms_model(trial, interact=True)
    return models


def ladder(trial: Trial, clusters: ByCluster | None) -> dict[str, Model]:
    """Every model that differs from the others, in order."""
    study, main = trial.study, main_models(trial)
    categories = [name for name, item in study.covariates.items() if not item.is_numeric]
    lower = {
        "treatment": arms_model(trial, [], smooth=False),
        "categories": arms_model(trial, categories, smooth=False),
        "linear": arms_model(trial, smooth=False),
    }
    ladder_steps: dict[str, Model] = {}
    for name, model in lower.items():
        if all(
            len(model.terms) != len(other.terms)
            for other in (*ladder_steps.values(), main[CONSTANT])
        ):
            ladder_steps[name] = model
    ladder_steps |= main
    if study.models.subgroups:
        ladder_steps["subgroups"] = _multilevel(trial, main[CONSTANT], _subgroups(trial))
    if clusters:
        ladder_steps["clusters"] = _multilevel(trial, main[CONSTANT], clusters)
    if study.models.ordinal:
        ladder_steps["ordinal"] = arms_model(trial, ordinal=study.models.ordinal)
    return ladder_steps


def effect_varies(ladder_steps: Iterable[ComparedModel], tests: Iterable[Modification]) -> bool:
    """Whether the data support interactions: by one covariate's strong evidence, or by LOO."""
    by_loo = any(
        ladder_step.name == INTERACTION and ladder_step.improves for ladder_step in ladder_steps
    )
    return by_loo or any(test.is_strong for test in tests)


def _multilevel(trial: Trial, base: Model, factor: BySubgroup | ByCluster) -> Model:
    basis, priors = Joined(left=Constant(), right=arm_indicators(trial)), trial.study.priors
    prior = Scaled(scale=priors.group_scale, scale_of_column=basis.names, lkj=priors.lkj)
    return base.with_terms(Term(role="group", basis=basis, prior=prior, by=factor))


def _subgroups(trial: Trial) -> BySubgroup:
    splits = tuple(_split(trial, name) for name in trial.study.models.subgroups)
    parts = np.column_stack([split.parts(trial.rows) for split in splits])
    seen, codes = np.unique(parts, axis=0, return_inverse=True)
    seen = seen[np.bincount(codes.ravel(), trial.patients) >= SMALLEST_COUNT]
    if not len(seen):
        raise EffectLensError(
            f"models.subgroups leaves no subgroup with {SMALLEST_COUNT} patients."
        )
    if len(seen) > MAX_GROUPS:
        raise EffectLensError(
            f"models.subgroups makes {len(seen):,} subgroups; the limit is {MAX_GROUPS:,}."
        )
    return BySubgroup(splits=splits, seen=seen.tolist())


def _split(trial: Trial, name: str) -> Split:
    covariate, label = trial.study.covariates[name], trial.study.covariate_label(name)
    given = trial.study.models.subgroups[name]
    if covariate.is_numeric:
        cuts = sorted({cut for cut in given if isinstance(cut, float)})
        edges = [str(as_label(cut)) for cut in cuts]
        between = [f"{low} to {high}" for low, high in pairwise(edges)]
        bands = [f"under {edges[0]}", *between, f"{edges[-1]} or more", NOT_RECORDED]
        return Split(covariate=name, names=tuple(f"{label} {b}" for b in bands), cuts=tuple(cuts))
    sets = [levels for levels in given if isinstance(levels, tuple)]
    sets += [(level,) for level in covariate.levels if not any(level in s for s in sets)]
    part_of = {level: part for part, levels in enumerate(sets) for level in levels}
    return Split(
        covariate=name,
        names=tuple(f"{label} {' or '.join(levels)}" for levels in sets),
        part_of_level=tuple(part_of[level] for level in covariate.levels),
    )
