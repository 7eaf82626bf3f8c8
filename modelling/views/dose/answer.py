"""The Dose-response page's answer, and the question that each of its panels answers."""

import numpy as np

from ...effects.dose.checks import dose_misfits
from ...effects.dose.curves import patient_in
from ...effects.dose.drugs import is_pooled, whole_curve
from ...effects.dose.response import dose_response
from ...effects.dose.untreated import untreated_average
from ...effects.estimates import estimate
from ...effects.family_checks import family_warnings
from ...effects.losses import losses
from ...effects.prior_conflicts import prior_warnings
from ...families.base import Predictor
from ...model.stored_fit import StoredFit
from .. import bedside, words
from ..controls import Settings
from ..covariates import covariate_key, value_text
from ..panels import Panel, Panels
from ..question import Question
from ..remembering import remembered
from .choice import DoseChoice, amount, taking

NOT_RANDOMISED = (
    "The dose actually taken was not randomised: patients who took more may have differed in "
    "ways that the covariates do not capture."
)
_ANSWER_SETTINGS = ("drug", "dose", "subgroup", "at", "interval")


def fit_warnings(fit: StoredFit) -> list[str]:
    return [*prior_warnings(fit), *dose_misfits(fit), *family_warnings(fit)]


def question(fit: StoredFit, settings: Settings) -> Question:
    """From whichever settings a panel read."""
    choice, warnings = DoseChoice(fit, settings), fit_warnings(fit)
    comparison = dose = ""
    if "drug" in settings:
        other = choice.drugs.get(settings.get("other_drug", ""))
        comparison = f"{choice.drug.label} against {other.label if other else choice.control}"
    if "rank_from" in settings:
        comparison = words.listed(drug.label for drug in choice.rivals)
    if "drug" in settings and "dose" in settings:
        dose = amount(choice.dose, choice.drug.unit, in_full=True)
        dose += f", equivalent to {choice.equivalent}" if choice.equivalent else ""
        subgroup = choice.subgroup if "subgroup" in settings else 0
        warnings = [*choice.beyond(choice.drug, choice.dose, subgroup), *warnings]
    keys = ("subgroup", "first_subgroup", "second_subgroup")
    subgroups = " against ".join(settings[key] for key in keys if key in settings)
    return Question(
        words.source_of(fit.study),
        comparison=comparison,
        endpoint=choice.subtitle,
        dose=dose,
        subgroup=subgroups if len(choice.response.summary.subgroups) > 1 else "",
        patient="; ".join(
            f"{fit.study.covariate_label(name)} {value_text(fit, settings, name)} {each.unit or ''}".strip()
            for name, each in fit.study.covariates.items()
            if covariate_key(name) in settings
        ),
        interval=f"{settings['interval']:g}%" if "interval" in settings else "",
        warnings=tuple(warnings),
    )


def answer_question(fit: StoredFit, settings: Settings) -> Question:
    """What the printout answers: an average, on which the other controls have no bearing."""
    return question(fit, {key: settings[key] for key in _ANSWER_SETTINGS if key in settings})


@remembered
def _untreated(fit: StoredFit, _: Settings, subgroup: int) -> Predictor:
    response = dose_response(fit)
    patient = patient_in(response.summary.subgroups[subgroup])
    return untreated_average(response.draws, fit.study.covariates, patient)


def _notes(choice: DoseChoice) -> list[str]:
    fit, notes = choice.fit, []
    assert fit.study.dose
    if is_pooled(fit):
        notes.append(
            f"One curve is fitted to {whole_curve(fit, choice.drug.curve).label}, at equivalent "
            "doses. It cannot tell them apart, and its range is that of all their trials."
        )
    if fit.study.covariates:
        level = "count" if choice.endpoint.is_event else fit.family.words.level
        notes.append(
            f"The {level} with {choice.control} is approximate: it is rebuilt from summaries of the "
            "patients. The difference is averaged over the patients themselves."
        )
    return notes + ([NOT_RANDOMISED] if fit.study.dose.cumulative else [])


def answer(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    endpoint, outcome, effect = choice.endpoint, fit.study.outcome, choice.effect
    drug, dose, interval = choice.drug, choice.dose, choice.interval
    difference = choice.averaged(drug, dose)
    untreated = endpoint.level(_untreated(fit, {}, choice.subgroup))[0]
    assert fit.study.dose
    taken = taking(drug, dose) + (" in total" if fit.study.dose.cumulative else "")
    level = estimate(untreated, interval)
    moved = estimate(endpoint.measures.difference_of(difference, np.zeros(1)), interval)
    control, treated, change = bedside.headline(endpoint, choice.control, taken, level, moved)
    crowd = (
        bedside.icons(outcome, drug.label, *bedside.frequencies(level, moved), choice.control)
        if endpoint.is_event
        else None
    )
    own = estimate(effect.values(choice.contrast(drug, dose, choice.subgroup)), interval)
    # A mean difference is the same in the average trial, unless trials have curves of their own.
    is_repeat = (
        effect.measure.key == choice.difference.key and not choice.response.draws.has_trial_curves
    )
    among = f" in subgroup “{settings['subgroup']}”" if choice.subgroup else ""
    who = bedside.whom(
        endpoint, f"{'simulated ' if fit.study.simulated else ''}trial patients{among}"
    )
    brief = "Per 1,000" if endpoint.is_event else choice.difference.name
    facts = [
        (choice.difference.name, words.told(choice.difference, estimate(difference, interval))),
        (
            f"{effect.measure.name} in the average trial",
            "" if is_repeat else words.told(effect.measure, own),
        ),
        ("Equivalent dose", choice.equivalent),
        ("The dose is in", drug.unit if ", " in drug.unit else ""),
    ]
    return {
        "answer": Panel(
            choice.subtitle or outcome.name,
            subtitle=f"{who} · {outcome.horizon}"
            if outcome.horizon and not choice.subtitle
            else who,
            stats=[control, treated, change],
            warnings=[*choice.beyond(drug, dose), *fit_warnings(fit)],
            text=[*losses(fit)],
            icons=crowd,
            facts=[(label, fact) for label, fact in facts if fact],
            notes=[f"Medians, with {words.interval_name(interval)}s.", *_notes(choice)],
        ),
        "brief": Panel(text=[f"{brief}: {change.value}{choice.mark(drug, dose)}"]),
    }
