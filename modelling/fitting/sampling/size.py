"""Refusing at once a model that would not fit in an ordinary machine's memory."""

from collections import Counter

import pandas as pd

from ...errors import EffectLensError
from ...model.factors import ByArm
from ...model.terms import Model
from ...study.limits import MAX_COEFFICIENTS, MAX_CURVES, MAX_SHARED_COEFFICIENTS, MAX_TABLE_CELLS
from ...study.names import quoted
from ...study.trial import Trial


def check_size(model: Model, trial: Trial) -> None:
    """Memory grows with the square of the coefficients, and with the cells of the lookup tables."""
    by_group = [term for term in model.terms if term.by and not isinstance(term.by, ByArm)]
    shared = model.size - sum(term.size for term in by_group)
    # Every group is padded to the size of the largest.
    padded = shared + sum(
        len(term.by.levels) * max(Counter(term.cells[0]).values()) for term in by_group if term.by
    )
    for count, limit, what in (
        (shared, MAX_SHARED_COEFFICIENTS, "coefficients that all patients share"),
        (padded, MAX_COEFFICIENTS, "coefficients"),
        (_table_cells(model, trial), MAX_TABLE_CELLS, "cells in its tables of distinct values"),
    ):
        if count > limit:
            raise EffectLensError(
                f"This model would have {count:,} {what}; the limit is {limit:,}. {_advice(model)}"
            )


def _table_cells(model: Model, trial: Trial) -> int:
    rows = len(trial.rows)
    if rows * model.size <= MAX_TABLE_CELLS:
        return 0
    distinct = {name: len(pd.unique(values)) for name, values in trial.rows.covariates.items()}
    return sum(
        len(term.basis.names)
        * min(
            distinct.get(term.covariate or "", rows) * (len(term.by.levels) if term.by else 1), rows
        )
        for term in model.terms
    )


def _advice(model: Model) -> str:
    sizes: Counter[str] = Counter()
    for term in model.terms:
        sizes[term.covariate or ""] += term.size
    if sizes.pop("") > sizes.total():
        return "Fit fewer drugs or trials at once, with `where`, or set `pool_drugs = true`."
    largest = quoted((name for name, _ in sizes.most_common(3)), most=3)
    return (
        f"The largest covariates are {largest}. Leave some out, merge levels, round values, "
        'or use `kind = "linear"` in place of smooths.'
    )


def check_curves(trial: Trial) -> None:
    study = trial.study
    assert study.dose
    subgroups = 1 + sum(len(study.covariates[name].levels) for name in study.dose.moderators)
    if (count := subgroups * (1 if study.dose.pool_drugs else len(trial.drugs))) > MAX_CURVES:
        raise EffectLensError(
            f"The drugs and subgroups make {count:,} curves; the limit is {MAX_CURVES}. "
            "Name fewer `moderators`, or merge their levels."
        )
