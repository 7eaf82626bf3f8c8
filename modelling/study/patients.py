"""Coding patients to score, in the same way as the trial's own."""

from collections.abc import Collection

import numpy as np

from .columns import ABSENT, Reading
from .covariates import as_declared, read_levels
from .spec import NOT_RECORDED, Study
from .table import Table
from .trial import Rows
from .values import check_positive


def code_patients(study: Study, table: Table, may_be_missing: Collection[str]) -> Rows:
    """Code a row per patient for a resolved study, or raise one error listing every problem.

    A value may be missing only where the trial taught the model what that means: in the numeric
    covariates `may_be_missing`, and in categories that have a level for it.
    """
    reading = Reading(table)
    values = {}
    for name, covariate in study.covariates.items():
        if not (found := reading.column(name)):
            continue
        column = as_declared(found, covariate)
        if covariate.is_numeric:
            values[name] = column.numbers(required=name not in may_be_missing)
            if covariate.transform == "log":
                check_positive(column, values[name])
        elif levels := read_levels(column, covariate):
            absent = levels.codes == ABSENT
            column.complain("a value is missing", absent & (NOT_RECORDED not in covariate.levels))
            values[name] = np.where(absent, len(levels.names), levels.codes).astype(float)
    reading.finish()
    return Rows.of(len(table.frame), values)
