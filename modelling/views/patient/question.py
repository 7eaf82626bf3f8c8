"""The Patient page's question, in words."""

from ...effects.family_checks import family_warnings
from ...effects.losses import loss_warnings
from ...effects.network import network_warnings
from ...effects.prior_conflicts import prior_warnings
from ...effects.trials import trial_phrase
from ...model.stored_fit import StoredFit
from .. import bedside, words
from ..comparison import model_title
from ..controls import Settings
from ..covariates import covariate_key, value_text
from ..question import Question
from .choice import PatientChoice


def question(fit: StoredFit, settings: Settings) -> Question:
    study, source = fit.study, words.source_of(fit.study)
    if "treated" not in settings:
        return Question(source)
    choice, given = (
        PatientChoice(fit, settings),
        [x for x in study.covariates if covariate_key(x) in settings],
    )
    comparison, own_risk = choice.comparison, settings.get("control_risk")
    values = (
        f"{study.covariate_label(x)}: {value_text(fit, settings, x)} {study.covariates[x].unit or ''}".strip()
        for x in given
    )
    return Question(
        source,
        comparison=f"{comparison.treated} against {comparison.control}",
        patient="; ".join(values),
        model=model_title(fit, settings["model"]),
        setting=trial_phrase(fit, choice.trial),
        endpoint=comparison.endpoint.heading if "at" in settings else "",
        own_risk=""
        if own_risk is None
        else f"{words.plain(own_risk)}{words.suffix(comparison.measures.control)} with {comparison.control}",
        interval=f"{settings['interval']:g}%",
        warnings=tuple(warnings(choice)) if len(given) == len(study.covariates) else (),
    )


def warnings(choice: PatientChoice) -> list[str]:
    """Whatever should make a reader doubt this patient's answer."""
    fit, rows = choice.fit, choice.rows
    return [
        *bedside.cautions(fit, rows),
        *prior_warnings(fit, choice.settings["model"], rows),
        *family_warnings(fit),
        *network_warnings(fit),
        *loss_warnings(fit, choice.comparison.pair),
    ]
