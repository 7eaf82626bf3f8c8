"""A methods paragraph written from the fit, and what reproduces it."""

from collections.abc import Iterator

from ..model.fitted import Fitted
from ..model.ladder import INTERACTION
from ..model.terms import Scaled
from ..study.spec import Dose, Prior, ScalePrior
from . import words
from .controls import Settings
from .panels import Panel, Panels

_KINDS = {
    "smooth": "thin-plate regression splines",
    "linear": "linear terms",
    "category": "categories",
    "ordinal": "monotone effects",
}


def _prior(prior: Prior) -> str:
    spread = f"{words.plain(prior.centre)}, {prior.scale:g}"
    named = {"normal": f"Normal({spread})", "student_t": f"Student-t({prior.df:g}; {spread})"}
    return named.get(prior.family, "flat")


def _scale_prior(prior: ScalePrior) -> str:
    if prior.family == "exponential":
        return f"Exponential with mean {prior.scale:g}"
    return (
        f"half-Cauchy({prior.scale:g})"
        if prior.df == 1
        else f"half-t({prior.df:g}; {prior.scale:g})"
    )


def _dose_sentences(fit: Fitted, dose: Dose) -> Iterator[str]:
    model, groups = fit.posterior().model, fit.study.groups
    curves = "The drugs shared one curve" if dose.pool_drugs else "Each drug had a curve"
    shape = (
        "linear"
        if fit.record.default_model == "linear"
        else f"a B-spline with up to {fit.record.default_model}"
    )
    chosen = ", as chosen by leave-one-out cross-validation" * (dose.knots == "auto")
    yield f"{curves} in dose ({dose.unit}) that was 0 at dose 0 and {shape}{chosen}."
    if dose.moderators:
        yield f"Curves differed by {words.listed(map(fit.study.covariate_label, dose.moderators))}."
    if groups and len(fit.record.groups) > 1:
        spread = {
            "shared": "varied between trials, with one scale for slopes and one for shapes",
            "correlated": f"varied between trials, with an LKJ({fit.study.priors.lkj:g}) correlation",
            "none": "were common to all trials",
        }[dose.between_trials]
        common = (
            f" ({words.listed(dose.pool_across_trials)} excepted)"
            if dose.pool_across_trials
            else ""
        )
        yield f"The {len(fit.record.groups)} trials had {groups.intercepts} intercepts, and curves {spread}{common}."
    if any(isinstance(term.prior, Scaled) and term.role == "group" for term in model.terms):
        yield f"Between-trial scales were {_scale_prior(fit.study.priors.group_scale)}."


def _sentences(fit: Fitted) -> Iterator[str]:
    study, posterior, priors = fit.study, fit.posterior(), fit.study.priors
    yield (
        f"We modelled {words.outcome_phrase(study.outcome)} in {fit.summaries.patients:,} "
        f"{'simulated ' * study.simulated}patients by Bayesian logistic regression."
    )
    by_kind = {
        phrase: [study.covariate_label(x) for x, c in study.covariates.items() if c.kind == kind]
        for kind, phrase in _KINDS.items()
    }
    if adjusted := [
        f"{words.listed(names)} as {phrase}" for phrase, names in by_kind.items() if names
    ]:
        yield f"We adjusted for {'; '.join(adjusted)}."
    stated = {"the intercept": _prior(priors.intercept)}
    if study.dose:
        yield from _dose_sentences(fit, study.dose)
        stated["dose coefficients"] = _prior(priors.dose)
    else:
        stated["treatment effects"] = _prior(priors.treatment)
        if fit.record.default_model == INTERACTION:
            yield "The treatment effect varied with every covariate."
            stated["interactions"] = _prior(priors.interaction)
        else:
            yield "Each treatment had one odds ratio for all patients."
    if study.covariates:
        stated["covariates, per standard deviation or between levels"] = _prior(priors.covariate)
    if by_kind[_KINDS["smooth"]]:
        stated["the splines' scales"] = _scale_prior(priors.smooth_scale)
        if "interactions" in stated:
            stated["the by-arm splines' scales"] = _scale_prior(priors.interaction_scale)
    yield f"On the log-odds scale, priors were {'; '.join(f'{prior} for {what}' for what, prior in stated.items())}."
    chains, draws, _ = posterior.draws["beta"].shape
    checks = "did not pass" if fit.problems else "passed"
    yield (
        f"We drew {chains} chains of {draws:,} by the No-U-Turn sampler (nutpie), which {checks} checks "
        "of R-hat, effective sample size and divergences. Contrasts were computed within each draw, "
        "and intervals are equal-tailed."
    )


def methods(fit: Fitted, _: Settings) -> Panels:
    record = fit.record
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    panels = {
        "methods": Panel(
            "Methods",
            text=[" ".join(_sentences(fit))],
            notes=[
                f"Seed {record.seed}. Versions: {versions}. SHA-256 of the coded data: {record.data_hash}."
            ],
        )
    }
    if fit.study.dose:
        taken = (
            "Here dose is what patients took, which was not randomised, so this is a real assumption."
            if fit.study.dose.cumulative
            else "Where doses were assigned at random this holds within each trial, but not between trials."
        )
        panels["assumptions"] = Panel(
            "When do these curves show cause and effect?",
            text=[
                "Ignorability: among patients alike in the covariates, those on higher doses must be no "
                f"more prone to the outcome for any other reason. {taken}",
                "Positivity: every kind of patient could have had every dose. Where few did, the curve "
                "rests on its smoothness and on the other trials.",
                "No interference: one patient's dose does not affect another's outcome, a dose means the "
                "same however it came about, and the effects of drugs taken together add on the log-odds scale.",
            ],
        )
    return panels
