"""What a trial's data was taken to mean, for its owner to check before sampling."""

import numpy as np

from .names import counted
from .trial import Trial


def understood(trial: Trial) -> list[str]:
    """Patients, events and the crude rate by arm, the covariates, and what was left out."""
    study, arm = trial.study, trial.rows.arm
    among = f" in {counted(len(trial.groups), 'trial')}" if study.groups else ""
    outcome = study.outcome
    columns = " or ".join((outcome.column, *outcome.or_columns))
    event = outcome.name if outcome.total else f"{columns} = {outcome.event}"
    lines = [
        f"Read {counted(trial.patients.sum(), 'patient')}{among}. The event is {event}, "
        f"which is {'harmful' if outcome.harmful else 'wanted'}."
    ]
    for name, events, patients in zip(
        trial.arms,
        np.bincount(arm, trial.response.value),
        np.bincount(arm, trial.patients),
        strict=False,
    ):
        if patients:
            rate = f"{events:,.0f} of {patients:,.0f} ({events / patients:.1%})"
            lines.append(f"  {study.arm_label(name)}: {rate}")
    lines.append(f"Covariates: {', '.join(study.covariates) or 'none'}.")
    return [*lines, *trial.notes]
