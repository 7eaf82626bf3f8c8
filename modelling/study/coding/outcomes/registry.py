"""The reader of each kind of outcome."""

from dataclasses import replace

import numpy as np

from ...response import Response
from ...spec import Kind, Outcome
from ..columns import Reading
from .binary import BinaryReader
from .continuous import ContinuousReader
from .count import CountReader
from .ordinal import OrdinalReader
from .reader import Reader
from .time import TimeReader

_READERS: dict[Kind, Reader] = {
    "binary": BinaryReader(),
    "time": TimeReader(),
    "continuous": ContinuousReader(),
    "ordinal": OrdinalReader(),
    "count": CountReader(),
}


def reader_for(outcome: Outcome) -> Reader:
    return _READERS[outcome.kind or "binary"]


def code_outcome[O: Outcome](
    reading: Reading, outcome: O, *, required: bool = False
) -> tuple[O, Response]:
    """The outcome with its defaults filled in, and every row's response, NaN where missing."""
    column = reading.column(outcome.column)
    if column is None:
        return outcome, Response.of(np.zeros(len(reading.table.frame)))
    before = len(reading.problems)
    column = replace(column, missing_codes=outcome.missing or ())
    outcome, response = reader_for(outcome).read(column, outcome)
    if len(reading.problems) > before:  # a cell that was refused is not also missing
        response = replace(response, value=np.nan_to_num(response.value))
    column.complain("the outcome is missing", np.isnan(response.value) & required)
    label = outcome.label or reading.table.labels.get(column.name)
    return outcome.model_copy(update={"label": label}), response
