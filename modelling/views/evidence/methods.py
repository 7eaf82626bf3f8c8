"""A methods paragraph written from the fit, and what reproduces it."""

from collections.abc import Iterator

from ...model.bases import Auxiliary
from ...model.dose_model import SMOOTH, knots_name
from ...model.ladder import INTERACTION
from ...model.stored_fit import StoredFit
from ...model.terms import Independent, Scaled
from ...study.spec import Dose, Prior, ScalePrior
from .. import words
from ..controls import Settings
from ..modification import modifiers_found
from ..panels import Panel, Panels

_KINDS = {
    "smooth": "thin-plate regression splines",
    "linear": "linear terms",
    "category": "categories",
    "ordinal": "monotone effects",
}
_SUBJECTS = {
    "intercept": "the intercept",
    "treatment": "treatment effects",
    "covariate": "covariates, per standard deviation or between levels",
    "interaction": "interactions",
    "interaction_spread": "the standard deviation of each covariate's normal interactions",
    "modifier": "the named modifiers' interactions",
    "smooth_scale": "the splines' scales",
    "interaction_scale": "the by-arm splines' scales",
    "dose": "dose coefficients",
    "curve_scale": "the scale of each curve's bends",
    "group_scale": "the spread between trials",
    "baseline_scale": "the scale of the log hazard's random walk",
    "departure_scale": "the scale by which the effect differs over time or between cut points",
    "shape": "the outcome's own shape ({})",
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


def _dose_sentences(fit: StoredFit, dose: Dose) -> Iterator[str]:
    groups, model = fit.study.groups, fit.record.default_model
    curves = "The drugs shared one curve" if dose.pool_drugs else "Each drug had a curve"
    shape = {
        SMOOTH: "a penalised cubic smooth in the square root of the dose",
        knots_name(0): "linear",
    }.get(model, f"a B-spline with up to {model}")
    chosen = ", as chosen by leave-one-out cross-validation" if dose.knots == "auto" else ""
    yield f"{curves} in dose ({dose.unit}) that was 0 at dose 0 and {shape}{chosen}."
    if dose.moderators:
        yield f"Curves differed by {words.listed(map(fit.study.covariate_label, dose.moderators))}."
    if groups and len(fit.record.groups) > 1:
        spread = {
            "shared": "curves varied between trials, with one scale for slopes and one for shapes",
            "correlated": "curves varied between trials, with correlated coefficients",
            "none": "curves were common to all trials",
        }[dose.between_trials]
        if dose.is_smooth and dose.between_trials == "shared":
            spread = "each arm departed from the curve so that any two arms' contrast had sd τ"
        common = words.listed(dose.pool_across_trials) if dose.pool_across_trials else ""
        excepted = f" ({common} excepted)" if common else ""
        yield f"The {len(fit.record.groups)} trials had {groups.intercepts} intercepts, and {spread}{excepted}."


def _effect_sentences(fit: StoredFit) -> Iterator[str]:
    study = fit.study
    named = [study.covariate_label(name) for name in study.models.modifiers]
    if fit.record.default_model == INTERACTION:
        yield "The treatment effect varied with every covariate."
    elif not named:
        yield f"Each treatment had one {fit.family.words.effect} for all patients."
    if INTERACTION in fit.models and fit.record.default_model != INTERACTION:
        yield (
            "A second model let the effect vary with every covariate, shrunk toward none, and gave the "
            "estimates for subgroups and of heterogeneity."
        )
    if named:
        yield f"In every model the effect varied with {words.listed(named)}, named in advance."
    yield from modifiers_found(fit)
    if study.treatment and study.treatment.columns:
        factors = words.listed(study.treatment.columns)
        yield f"The factors {factors} each had an effect, and their interaction was shrunk toward none."
    if study.groups and len(fit.record.groups) > 1:
        spread = {
            "shared": "effects were random: each arm departed from its mean, so that any two arms' contrast had sd τ",
            "none": "the effects were common to all",
        }[study.groups.between_trials]
        groups = f"{len(fit.record.groups)} {study.group_word}s"
        yield f"The {groups} had {study.groups.intercepts} intercepts, and {spread}."
        if study.covariates and not study.has_centres:
            yield "Interactions with patients' own covariates were estimated within trials."


def _priors(fit: StoredFit) -> Iterator[str]:
    """Those of the default model's terms, and of the model with interactions."""
    study, models = fit.study, [None, *({INTERACTION} & fit.models.keys())]
    terms = [term for name in models for term in fit.posterior(name).model.terms]
    for key, term in {term.prior_key(study): term for term in terms}.items():
        prior, subject = getattr(study.priors, key), _SUBJECTS[key]
        if key == "intercept" and isinstance(term.prior, Independent):
            prior, subject = term.prior.each, "each trial's intercept" if term.by else subject
        elif key == "shape" and isinstance(term.basis, Auxiliary):
            subject = subject.format(term.basis.name)
        elif key == "dose" and study.dose and study.dose.is_smooth:
            subject = (
                f"the effect on the {fit.family.words.link} scale at each curve's largest dose"
            )
        yield f"{_prior(prior) if isinstance(prior, Prior) else _scale_prior(prior)} for {subject}"
        if isinstance(term.prior, Scaled) and term.prior.lkj:
            yield f"LKJ({term.prior.lkj:g}) for their correlations"


def _sentences(fit: StoredFit) -> Iterator[str]:
    study, posterior = fit.study, fit.posterior()
    size = f"{fit.summaries.patients:,} " if study.outcome.counts_patients else ""
    yield (
        f"We modelled {words.in_sentence(words.outcome_heading(study.outcome))} in {size}"
        f"{'simulated ' if study.simulated else ''}patients by Bayesian {fit.family.words.regression}."
    )
    yield from fit.family.method(study.outcome)
    by_kind = {
        phrase: [study.covariate_label(x) for x, c in study.covariates.items() if c.kind == kind]
        for kind, phrase in _KINDS.items()
    }
    if adjusted := [
        f"{words.listed(names)} as {phrase}" for phrase, names in by_kind.items() if names
    ]:
        yield f"We adjusted for {'; '.join(adjusted)}."
    yield from _dose_sentences(fit, study.dose) if study.dose else _effect_sentences(fit)
    yield f"On the {fit.family.words.link} scale, priors were {'; '.join(_priors(fit))}."
    chains, draws, _ = posterior.draws["beta"].shape
    checks = "did not pass" if fit.problems else "passed"
    software = "PyMC with nutpie" if "pymc" in fit.record.versions else "nutpie"
    yield (
        f"We drew {chains} chains of {draws:,} by the No-U-Turn sampler ({software}), which {checks} checks "
        "of R-hat, effective sample size and divergences. Contrasts were computed within each draw, "
        "and intervals are equal-tailed."
    )


def methods(fit: StoredFit, _: Settings) -> Panels:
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
                "same however it came about, and the effects of drugs taken together add on the "
                f"{fit.family.words.link} scale.",
            ],
        )
    return panels
