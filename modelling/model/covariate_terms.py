"""The terms that one covariate adds to a model."""

import numpy as np

from ..arrays import Floats
from ..disclosure import centre_and_scale
from ..study.spec import NOT_RECORDED
from ..study.trial import Trial
from .bases import Basis, BetweenTrials, Levels, Linear, Missing, WithinTrials
from .group_terms import covariate_weights, has_trials, is_of_whole_trials, trial_means
from .splines import thin_plate
from .terms import Independent, Monotone, Scaled, Term
from .treatment_terms import Randomised, first_coded, on_differences, randomised

_SHARE_STEPS = 20
"""Shares are stored in twentieths, from which no count can be worked out."""


def _levels(name: str, names: list[str], coding: Floats) -> Levels:
    return Levels(covariate=name, names=tuple(names), coding=coding.tolist())


def indicators(trial: Trial, name: str) -> Levels:
    covariate, first = trial.study.covariates[name], first_coded(trial)
    label = trial.study.covariate_label(name)
    names = [f"{label}: {covariate.labels.get(level, level)}" for level in covariate.levels]
    return _levels(name, names[first:], np.eye(len(names))[:, first:])


def standardised(trial: Trial, name: str) -> Linear:
    values, is_logged = trial.rows.covariates[name], trial.study.covariates[name].transform == "log"
    centre, scale = centre_and_scale(
        np.log(values) if is_logged else values, covariate_weights(trial, name)
    )
    label = trial.study.covariate_label(name)
    return Linear(covariate=name, names=(label,), centre=centre, scale=scale, is_logged=is_logged)


def covariate_terms(
    trial: Trial, name: str, *, smooth: bool = True, ordinal: bool = False, interact: bool = False
) -> list[Term]:
    """Its main effect and, with `interact` or for a named modifier, how that differs by arm."""
    covariate, priors = trial.study.covariates[name], trial.study.priors
    interact = interact or name in trial.study.models.modifiers
    basis: Basis
    factors, first = 0, first_coded(trial)
    if covariate.is_numeric:
        basis = standardised(trial, name)
        terms = [Term(role="covariate", basis=basis, prior=Independent(each=priors.covariate))]
        if np.isnan(trial.rows.covariates[name]).any():
            missing = Missing(covariate=name, names=(f"{basis.names[0]}: {NOT_RECORDED}",))
            terms.append(Term(role="covariate", basis=missing, prior=terms[0].prior))
        if smooth and covariate.kind == "smooth" and not is_of_whole_trials(trial, name):
            terms += _smooth_terms(trial, basis, interact)
            first = 0  # As in mgcv, every arm has a whole smooth of its own.
    # With two levels or fewer, any effect is monotone.
    elif (ordinal or covariate.kind == "ordinal") and len({*covariate.levels} - {NOT_RECORDED}) > 2:
        terms, basis = _ordinal_terms(trial, name)
    else:
        basis, factors = indicators(trial, name), 1
        prior = Independent(each=on_differences(trial, priors.covariate))
        terms = [Term(role="covariate", basis=basis, prior=prior)]
    if interact:
        if isinstance(basis, Levels) and not first_coded(trial):
            basis = _centred(basis, trial)
        terms += _interaction_terms(trial, name, basis, factors + 1, first)
    return terms


def _interaction_terms(
    trial: Trial, name: str, basis: Basis, factors: int, first: int
) -> list[Term]:
    """For each thing randomised. Among several trials, their means of the covariate get a term of their own."""
    bases = [_within_trials(trial, name, basis)]
    if isinstance(bases[0], WithinTrials):
        bases.append(BetweenTrials(basis=basis, means=bases[0].means))
    return [
        Term(
            role="interaction",
            basis=each,
            prior=_interaction_prior(trial, name, each, factors, by),
            by=by.by(first),
        )
        for by in randomised(trial)
        for each in bases
    ]


def _within_trials(trial: Trial, name: str, basis: Basis) -> Basis:
    """So that differences between trials cannot pass for differences between patients."""
    if not has_trials(trial) or is_of_whole_trials(trial, name):
        return basis
    return WithinTrials(basis=basis, means=trial_means(trial, basis).tolist())


def _centred(basis: Levels, trial: Trial) -> Levels:
    """About the patients' mix, so that an interaction cannot stand in for the treatment's own effect."""
    coding, codes = np.array(basis.coding), trial.rows.covariates[basis.covariate].astype(np.intp)
    weights = covariate_weights(trial, basis.covariate)
    shares = np.ceil(_SHARE_STEPS * np.bincount(codes, weights, len(coding)) / weights.sum())
    return _levels(basis.covariate, list(basis.names), coding - shares @ coding / shares.sum())


def _interaction_prior(
    trial: Trial, name: str, basis: Basis, factors: int, by: Randomised
) -> Independent | Scaled:
    """By default one learned scale for the covariate, which shrinks noise and yields to evidence."""
    study, is_between = trial.study, isinstance(basis, BetweenTrials)
    is_named = name in study.models.modifiers and not is_between
    if fixed := study.priors.modifier if is_named else study.priors.interaction:
        return Independent(each=on_differences(trial, fixed, factors))
    scale = f"{study.covariate_label(name)} by {by.name or 'arm'}{', between trials' if is_between else ''}"
    return Scaled(
        scale=on_differences(trial, study.priors.interaction_spread, factors),
        scale_of_column=(scale,) * len(basis.names),
    )


def _smooth_terms(trial: Trial, linear: Linear, interact: bool) -> list[Term]:
    name, priors = linear.covariate, trial.study.priors
    wiggle = trial.study.covariates[name].wiggle
    basis = thin_plate(linear, trial.rows.covariates[name], trial.patients, wiggle)
    if basis is None:
        return []
    scales = (f"{linear.names[0]} smooth",) * len(basis.names)
    shared = Scaled(scale=priors.smooth_scale, scale_of_column=scales)
    terms = [Term(role="covariate", basis=basis, prior=shared)]
    if interact:
        own = Scaled(scale=priors.interaction_scale, scale_of_column=scales, per_level=True)
        within = _within_trials(trial, name, basis)
        terms += [
            Term(role="interaction", basis=within, prior=own, by=x.by(0)) for x in randomised(trial)
        ]
    return terms


def _ordinal_terms(trial: Trial, name: str) -> tuple[list[Term], Levels]:
    """Monotone steps, and the score through which an ordinal interacts with the arms."""
    levels, label = trial.study.covariates[name].levels, trial.study.covariate_label(name)
    prior = trial.study.priors.covariate
    recorded = np.array([level != NOT_RECORDED for level in levels])
    count = int(recorded.sum())
    steps = (np.tri(len(levels), count - 1, -1) - 0.5) * recorded[:, None]
    labels = trial.study.covariates[name].labels
    names = [f"{label}: step to {labels.get(level, level)}" for level in levels[1:count]]
    terms = [Term(role="covariate", basis=_levels(name, names, steps), prior=Monotone(step=prior))]
    if count < len(levels):
        missing = _levels(name, [f"{label}: {NOT_RECORDED}"], 1.0 - recorded[:, None])
        terms.append(Term(role="covariate", basis=missing, prior=Independent(each=prior)))
    return terms, _levels(name, [f"{label}, per step"], steps.sum(axis=1, keepdims=True))
