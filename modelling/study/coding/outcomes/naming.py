"""Naming the outcomes that a study leaves unlabelled, from what the data file says of them."""

from dataclasses import replace

from ...limits import MAX_LEVELS
from ...reading.table import Table
from ...spec import Outcome, Study, event_name
from ...trial import Trial
from ..columns import Reading
from .events import cdisc_event, plain_event


def with_named_outcomes(trial: Trial, written: Study, table: Table) -> Trial:
    """Make each name say which value is the event, unless `written` gives a label of its own.

    A file's label describes the column, not the event: with 0 as the event, "Died" counts survivors.
    """
    study = trial.study
    outcome = _named(study.outcome, written.outcome, table)
    further = tuple(
        _named(resolved, given, table)
        for resolved, given in zip(study.further_outcomes, written.further_outcomes, strict=True)
    )
    named = study.model_copy(update={"outcome": outcome, "further_outcomes": further})
    return replace(trial, study=named)


def _named[O: Outcome](outcome: O, written: O, table: Table) -> O:
    column = Reading(table).column(outcome.column)
    if written.label or outcome.total or outcome.event is None or column is None:
        return outcome
    if outcome.time and cdisc_event(column, (outcome.event,)):
        return outcome  # named after its parameter, not after the flag
    subject = outcome.label or outcome.column
    event = column.value_labels.get(outcome.event, outcome.event)
    name = event_name(subject, event)
    if event == "1" and (levels := column.levels(MAX_LEVELS)):
        is_plain = plain_event(column, levels.names) is not None  # 1 of 1 and 2 may mean either
        name = name if is_plain else f"{subject} = 1"
    if name == subject and name == outcome.name:
        return outcome
    return outcome.model_copy(update={"label": name})
