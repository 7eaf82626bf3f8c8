"""What a trial's data was taken to mean, for its owner to check before sampling."""

from ..study.names import counted, quoted
from ..study.response import Response
from ..study.trial import Trial
from .endpoint import Endpoint
from .registry import family_of


def understood(trial: Trial) -> list[str]:
    """The patients and their crude outcome by arm, the covariates, and what was left out."""
    study, outcome = trial.study, trial.study.outcome
    endpoint = Endpoint.of(family_of(trial), outcome)
    among = f" in {counted(len(trial.groups), study.group_word)}" if study.groups else ""
    rows = (
        counted(trial.patients.sum(), "patient")
        if outcome.counts_patients
        else counted(len(trial.rows), "arm")
    )
    lines = [f"Read {rows}{among}. {_meaning(endpoint)}"]
    for arm, name in enumerate(trial.arms):
        if len(own := trial.response.take(trial.rows.arm == arm)):
            lines.append(f"  {study.arm_label(name)}: {_crude(endpoint, own)}")
    if len(trial.groups) > 1 and not study.has_centres:
        lines.append("These totals mix the trials. The model compares arms only within each.")
    lines.append(f"Covariates: {', '.join(study.covariates) or 'none'}.")
    return [*lines, *trial.notes]


def _meaning(endpoint: Endpoint) -> str:
    outcome = endpoint.outcome
    if outcome.levels or not endpoint.is_event:
        order = f", in the order {quoted(outcome.levels, most=12)}" if outcome.levels else ""
        side = f"{'later' if order else 'higher'} is {'worse' if outcome.harmful else 'better'}"
        return f"The outcome is {outcome.column}{order}, where {side}."
    columns = " or ".join((outcome.column, *outcome.or_columns))
    event = outcome.name if outcome.total else f"{columns} = {outcome.event}"
    timed = f", at the time in {outcome.time}" if outcome.time else ""
    competing = f" It is ruled out by {quoted(outcome.competing)}." if outcome.competing else ""
    return f"The event is {event}{timed}, which is {'harmful' if outcome.harmful else 'wanted'}.{competing}"


def _crude(endpoint: Endpoint, response: Response) -> str:
    value, patients, measure = (
        endpoint.crude(response).value,
        response.patients.sum(),
        endpoint.measures.control,
    )
    if not endpoint.is_event:
        level = f"{measure.name.lower()} {measure.factor * value:,.{measure.decimals}f} {measure.unit}".strip()
        return (
            f"{level}, in {counted(patients, 'patient')}"
            if endpoint.outcome.counts_patients
            else level
        )
    events = endpoint.family.classes(response)[:, 0].sum()
    return f"{events:,.0f} of {patients:,.0f} ({f'{value:.1%} {endpoint.phrase}'.strip()})"
