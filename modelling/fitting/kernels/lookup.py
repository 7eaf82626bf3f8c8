"""The design matrix as lookup tables: each term is evaluated once per distinct value."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...arrays import Codes, Floats
from ...model.terms import Model
from ...study.trial import Rows, Trial

type Inputs = dict[tuple[str, str], NDArray[np.generic]]

_ROWS_PER_MERGED_ENTRY = 50
_PANEL_ENTRIES = 1024  # So that a panel's entries stay in the fastest cache.


class Lookup(NamedTuple):
    """A row's log-odds is the sum of one entry from each table.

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
    events: Floats
    totals: Floats
    repeated: Codes
    """The rows that stand for more than one patient."""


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
    exposure = {"arm": rows.arm, "trial_arm": rows.trial_arm, "dose": doses}
    inputs = []
    for term in model.terms:
        read: Inputs = {}
        for kind, name in sorted(term.basis.inputs):
            if kind == "covariate":
                read[kind, name] = rows.covariates[name]
            else:
                read[kind, ""] = exposure[kind]
        if term.by:
            read["by", term.by.kind] = term.by.codes(rows)
        inputs.append(read)
    return inputs


def collapse(model: Model, trial: Trial) -> tuple[Trial, Codes]:
    """Merge rows that the model cannot tell apart into counts; give each old row's new place."""
    columns = {key: column for read in _inputs(model, trial.rows) for key, column in read.items()}
    codes, examples = distinct(len(trial.rows), columns.values())
    merged = Trial(
        trial.study,
        trial.rows.take(examples),
        np.bincount(codes, trial.events),
        np.bincount(codes, trial.totals),
        trial.arms,
    )
    return merged, codes


def _tables(model: Model, rows: Rows) -> list[tuple[list[int], Codes, Codes]]:
    """Share a table among terms of one input, and among those with few values between them."""
    inputs = _inputs(model, rows)
    families: dict[object, list[int]] = {}
    for number, term in enumerate(model.terms):
        dosed = any(kind == "dose" for kind, _ in term.basis.inputs)
        families.setdefault("dose" if dosed else term.basis.inputs, []).append(number)
    separate = []
    for family in families.values():
        columns = {key: column for number in family for key, column in inputs[number].items()}
        separate.append((family, *distinct(len(rows), columns.values())))
    tables: list[tuple[list[int], Codes, Codes]] = []
    for family, codes, examples in sorted(separate, key=lambda table: len(table[2])):
        if tables:
            terms, last_codes, last_examples = tables[-1]
            joint = distinct(len(rows), [last_codes, codes])
            if len(joint[1]) <= max(len(rows) // _ROWS_PER_MERGED_ENTRY, len(last_examples)):
                tables[-1] = (terms + family, *joint)
                continue
        tables.append((family, codes, examples))
    return tables


def build_lookup(model: Model, trial: Trial) -> Lookup:
    """Tabulate a collapsed trial."""
    # Sorted rows would add to the same entry many times running, each waiting for the last. Entries
    # are numbered after this shuffle, so that a table of distinct values is read in order.
    trial = trial.take(np.random.default_rng(0).permutation(len(trial.rows)))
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
    return Lookup(
        np.array(entry_of_row),
        np.array(panel_entries),
        np.array(panel_columns),
        np.concatenate(values),
        np.array(link_column),
        np.array(link_coefficient),
        trial.events,
        trial.totals,
        np.flatnonzero(trial.totals != 1),
    )
