"""The design matrix as lookup tables: each term is evaluated once per distinct value."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...arrays import Codes, Floats
from ...model.factors import ByGroup
from ...model.terms import Model
from ...study.response import Response
from ...study.trial import Rows, Trial
from .families.registry import KERNELS

type Inputs = dict[tuple[str, str], NDArray[np.generic]]

_ROWS_PER_MERGED_ENTRY = 50
_PANEL_ENTRIES = 1024  # So that a panel's entries stay in the fastest cache.
_CACHED_VALUES = 1_500_000
"""More are read from main memory at every step, so they are kept to seven figures, in half the space."""


class Lookup(NamedTuple):
    """A row's linear predictor is the sum of one entry from each table.

    Entries that use the same coefficients form a panel: a small dense matrix.
    """

    entry_of_row: NDArray[np.uint32]
    """Tables by rows."""
    panel_entries: Codes
    """Where each panel's entries start, and the last one's end."""
    panel_columns: Codes
    """Likewise for its columns."""
    values: Floats
    """The panels' columns, end to end."""
    link_column: Codes
    link_coefficient: Codes
    """A column is multiplied by the sum of the coefficients linked to it."""
    carriers: Floats
    """For each cell of rows that share their auxiliary parameters, `Model.carriers`."""
    auxiliary_design: Floats
    auxiliary_used: Codes


def distinct(count: int, columns: Iterable[NDArray[np.generic]]) -> tuple[Codes, Codes]:
    """Number the distinct rows of `columns`; give each row's number and an example of each."""
    codes = np.zeros(count, np.intp)
    for column in columns:
        column_codes, values = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + column_codes)[0]
    examples = np.empty(codes.max() + 1, np.intp)
    examples[codes] = np.arange(count)
    return codes, examples


def _inputs(model: Model, rows: Rows) -> list[Inputs]:
    """For each term, the columns that determine its design row."""
    doses = distinct(len(rows), rows.doses.T)[0]
    exposure = {"arm": rows.arm, "trial_arm": rows.trial_arm, "group": rows.group, "dose": doses}
    inputs = []
    for term in model.terms:
        read: Inputs = {}
        for kind, name in sorted(term.basis.inputs):
            if kind == "covariate":
                read[kind, name] = rows.covariates[name]
            else:
                read[kind, ""] = exposure[kind]
        if term.by:
            read["by", repr((term.by.kind, term.by.levels))] = term.by.codes(rows)
        inputs.append(read)
    return inputs


def collapse(model: Model, trial: Trial) -> tuple[Trial, Codes]:
    """Merge rows that the model cannot tell apart; give each old row's new place."""
    columns = {key: column for read in _inputs(model, trial.rows) for key, column in read.items()}
    response, adds_up = trial.response, model.family.adds_up
    codes, examples = distinct(
        len(response), [*columns.values(), *([] if adds_up else response.columns)]
    )
    if adds_up:
        merged = Response.of(
            *(np.bincount(codes, x * response.weight) for x in (response.value, response.total))
        )
    else:
        merged = response.take(examples).weighted(np.bincount(codes, response.weight))
    return Trial(trial.study, trial.rows.take(examples), merged, trial.arms), codes


def cells_of(model: Model, rows: Rows) -> tuple[Codes, Floats]:
    """Number the rows that share their auxiliary parameters; give each such cell's carriers."""
    carriers = model.carriers(rows)
    cell, examples = distinct(len(rows), carriers.T)
    return cell, np.ascontiguousarray(carriers[examples])


def _tables(model: Model, rows: Rows) -> list[tuple[list[int], Codes, Codes]]:
    """Share a table among terms of one input, and among those with few values between them."""
    inputs = _inputs(model, rows)
    by_input: dict[object, list[int]] = {}
    for number in model.linear_terms:
        term = model.terms[number]
        dosed = any(kind == "dose" for kind, _ in term.basis.inputs)
        key = (
            "dose"
            if dosed
            else "group"
            if isinstance(term.by, ByGroup) and not rows.doses.size
            else term.basis.inputs
        )
        by_input.setdefault(key, []).append(number)
    separate = []
    for alike in by_input.values():
        columns = {key: column for number in alike for key, column in inputs[number].items()}
        separate.append((alike, *distinct(len(rows), columns.values())))
    tables: list[tuple[list[int], Codes, Codes]] = []
    for alike, codes, examples in sorted(separate, key=lambda table: len(table[2])):
        if tables:
            terms, last_codes, last_examples = tables[-1]
            joint = distinct(len(rows), [last_codes, codes])
            if len(joint[1]) <= max(len(rows) // _ROWS_PER_MERGED_ENTRY, len(last_examples)):
                tables[-1] = (terms + alike, *joint)
                continue
        tables.append((alike, codes, examples))
    return tables


def build_lookup(model: Model, trial: Trial) -> tuple[Lookup, Any]:
    """Tabulate a collapsed trial, and lay out its outcomes for the family's kernel."""
    # Sorted rows would add to the same entry many times running, each waiting for the last. Entries
    # are numbered after this shuffle, so that a table of distinct values is read in order.
    trial = trial.take(np.random.default_rng(0).permutation(len(trial.rows)))
    cell, carriers = cells_of(model, trial.rows)
    outcomes, order = KERNELS[model.family.kind].lay_out(model.family, trial.response, cell)
    trial = trial.take(order)
    entry_of_row, values, link_column, link_coefficient = [], [], [], []
    panel_entries, panel_columns = [0], [0]
    for terms, codes, examples in _tables(model, trial.rows):
        design, coefficients = model.entries(trial.rows.take(examples), terms)
        panel_of_entry, _ = distinct(len(examples), coefficients.T)
        order = np.argsort(panel_of_entry, kind="stable")
        entry_of_row.append((panel_entries[-1] + np.argsort(order)[codes]).astype(np.uint32))
        starts = np.cumsum(np.bincount(panel_of_entry))[:-1]
        starts = np.union1d(starts, np.arange(_PANEL_ENTRIES, len(order), _PANEL_ENTRIES))
        for entries in np.split(order, starts):
            example = entries[0]
            # A main effect and its by-arm twin have equal columns: keep one for both.
            column_of: dict[bytes, int] = {}
            for position in np.flatnonzero(coefficients[example] >= 0):
                column = design[entries, position]
                if (key := column.tobytes()) not in column_of:
                    column_of[key] = panel_columns[-1] + len(column_of)
                    values.append(column)
                link_column.append(column_of[key])
                link_coefficient.append(coefficients[example, position])
            panel_entries.append(panel_entries[-1] + len(entries))
            panel_columns.append(panel_columns[-1] + len(column_of))
    is_huge = sum(map(len, values)) > _CACHED_VALUES
    lookup = Lookup(
        np.array(entry_of_row),
        np.array(panel_entries),
        np.array(panel_columns),
        np.concatenate(values, dtype=np.float32 if is_huge else np.float64),
        np.array(link_column),
        np.array(link_coefficient),
        carriers,
        *model.auxiliary_design,
    )
    return lookup, outcomes
