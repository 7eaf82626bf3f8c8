"""Whether a fit can be trusted, in short: its sampler, its priors and what it leaves out."""

from ...effects.contrasts import find_pair
from ...effects.dose.checks import dose_checks, dose_misfits
from ...effects.family_checks import family_warnings
from ...effects.losses import loss_warnings, losses
from ...effects.network import network_warnings
from ...effects.prior_conflicts import prior_warnings
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels, Stat

_LOSS_NOTE = "Left out for a missing outcome"


def doubts(fit: StoredFit) -> list[str]:
    """Every warning about the fit as a whole."""
    own = dose_misfits(fit) if fit.study.dose else loss_warnings(fit, find_pair(fit))
    return [
        *fit.problems,
        *prior_warnings(fit),
        *family_warnings(fit),
        *network_warnings(fit),
        *own,
    ]


def data_notes(fit: StoredFit) -> list[str]:
    """What was done to the data, with labels in place of its columns' names and arms' codes."""
    notes = losses(fit)
    for note in fit.record.notes:
        for name, covariate in fit.study.covariates.items():
            note = note.replace(repr(name), covariate.label or repr(name))
        if not (fit.record.excluded and note.startswith(_LOSS_NOTE)):
            notes.append(
                note.partition(". For centres of one")[0].replace("`", "").removesuffix(".") + "."
            )
    return notes


def verdict(fit: StoredFit, _: Settings) -> Panels:
    warnings = doubts(fit)
    if fit.problems:
        lead = "No: the sampler failed its checks. Do not rely on these numbers."
    elif warnings:
        lead = "With care: the sampler passed every check, but read what follows."
    else:
        lead = "The sampler passed every check, and no other check raised a warning."
    facts = {
        "Not in these numbers": " ".join(fit.study.context.not_modelled),
        "How the data was read": " ".join(data_notes(fit)),
    }
    return {
        "verdict": Panel(
            "Can these numbers be trusted?",
            words.source_of(fit.study),
            [_sampler(fit), _priors(fit), *_curves(fit), _left_out(fit)],
            lead,
            warnings,
            facts=[(label, fact) for label, fact in facts.items() if fact],
            notes=[
                "These checks are of the computation and the model. They cannot show that the "
                "trial was well run, or that its patients were like yours."
            ],
        )
    }


def _sampler(fit: StoredFit) -> Stat:
    if fit.problems:
        return Stat("The sampler", "Failed", "Its draws may not reflect the model", "harmed")
    return Stat("The sampler", "Passed", "Its draws are a faithful picture of the model", "helped")


def _priors(fit: StoredFit) -> Stat:
    conflicts, name = fit.summaries.prior_conflicts, "The priors"
    if conflicts is None:
        return Stat(name, "Unchecked", "Fit the study again to check them", "unsure")
    if conflicts:
        return Stat(name, "In conflict", "They hold an answer away from the data", "harmed")
    return Stat(name, "Passed", "None holds an answer away from the data", "helped")


def _curves(fit: StoredFit) -> list[Stat]:
    if not fit.study.dose or not (checked := len(dose_checks(fit))):
        return []
    if missed := len(dose_misfits(fit)):
        return [Stat("The curve", "Misses", f"{missed} of the {checked} doses checked", "harmed")]
    return [Stat("The curve", "Passed", f"No clear miss among {checked} doses checked", "helped")]


def _left_out(fit: StoredFit) -> Stat:
    """A count under 5 is not stored, so a total that takes one in is only a floor."""
    counts = fit.record.excluded.values()
    known = sum(count or 0 for count in counts)
    value = f"{known:,}" if known else "None"
    if None in counts:
        value = f"Over {value}" if known else "A few"
    matters = not fit.study.dose and loss_warnings(fit, find_pair(fit))
    detail = "for want of an outcome" + (
        f"; {fit.summaries.patients:,} patients were analysed"
        if fit.study.outcome.counts_patients
        else ""
    )
    return Stat("Left out", value, detail, "harmed" if matters else "unsure")
