"""The columns that a list of patients needs, to be scored or to validate a fit."""

from ..effects.contrasts import find_pair
from ..effects.other_factors import other_factors
from ..effects.template import template
from ..model.stored_fit import StoredFit
from . import words
from .panels import Panel


def needs(fit: StoredFit) -> Panel:
    title = "What your list needs"
    notes = ["A heading may leave out its unit. Other columns are ignored."]
    if others := other_factors(fit, find_pair(fit)):
        notes.append(
            f"A list need not have {words.listed(others)}. Without each patient's own, the "
            "scores are averaged as in the trial."
        )
    if not fit.study.covariates:
        alike = "This study has no covariates, so any list with a row for each patient will do."
        return Panel(title, text=[alike], notes=notes[1:])
    return Panel(
        title,
        "A row for each patient, with these columns in any order",
        table=[
            ("Heading", "Allowed values", "Short heading"),
            *((x.heading, x.allowed, x.column) for x in template(fit)),
        ],
        notes=notes,
    )


def needs_to_validate(fit: StoredFit) -> Panel:
    outcome, treatment = fit.study.outcome, fit.study.treatment
    assert treatment
    coding = [
        *([f"{outcome.event} for the event"] if outcome.event and not outcome.total else []),
        *([f"{words.listed(outcome.competing)} for a competing one"] if outcome.competing else []),
        *([f"one of {', '.join(outcome.levels)}"] if outcome.levels else []),
        *([f"in {outcome.unit}"] if outcome.unit else []),
    ]
    is_named = outcome.label and not outcome.label.endswith(f" = {outcome.event}")
    subject = str(outcome.label) if is_named else "The outcome"
    rows = [(name, ", ".join([subject, *coding])) for name in (outcome.column, *outcome.or_columns)]
    if outcome.time:
        rows.append((outcome.time, f"Follow-up, in {outcome.time_unit or 'the unit of the trial'}"))
    for name in treatment.names:
        levels = treatment.factors[name].levels if treatment.columns else treatment.levels
        rows.append((name, f"What they had, if known: one of {', '.join(levels)}"))
    return Panel(
        "To validate, add what happened",
        "These columns too, coded as in the trial",
        table=[("Heading", "Holds"), *rows],
        notes=[
            "A patient with no outcome is counted and left out. The result shows only groups of five or more."
        ],
    )
