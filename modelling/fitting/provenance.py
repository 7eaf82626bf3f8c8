"""What identifies a fit's data and software."""

import hashlib
from functools import cache
from importlib.metadata import version

import numpy as np

from ..disclosure import shown
from ..model.stored_fit import Record
from ..study.factorial import margins
from ..study.trial import Trial


def data_hash(trial: Trial) -> str:
    """SHA-256 of the coded data: the same whatever the file's format or row order."""
    rows, digest = trial.rows, hashlib.sha256()
    columns = (*rows.covariates.values(), rows.arm, rows.group, rows.doses)
    outcomes = (*trial.response.columns, *(other.value for other in trial.further))
    copies = [trial.response.weight] if np.any(trial.response.weight != 1) else []
    for column in (*columns, *outcomes, *copies):
        digest.update(np.ascontiguousarray(column, "<f8").data)
    return digest.hexdigest()


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("effectlens", "nutpie", "numba", "numpy", "scipy")}


def askable_arms(trial: Trial) -> tuple[str, ...]:
    """The arms, and then any margins of a factorial trial."""
    return (*trial.arms, *(margin.name for margin in margins(trial.study.treatment)))


def through_pymc(record: Record) -> Record:
    """Only a fit that PyMC sampled lists its version."""
    own = {name: version(name) for name in ("pymc", "pytensor")}
    return record.model_copy(update={"versions": record.versions | own})


def record_of(trial: Trial, default_model: str, seed: int) -> Record:
    return Record(
        study=trial.study,
        arms=askable_arms(trial),
        drugs=trial.drugs,
        groups=trial.groups,
        default_model=default_model,
        excluded={arm: shown(count) for arm, count in trial.excluded.items()},
        unconnected=trial.unconnected,
        notes=trial.notes,
        seed=seed,
        data_hash=data_hash(trial),
        versions=library_versions(),
    )
