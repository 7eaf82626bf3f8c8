"""From the coefficients to each row's linear predictor and auxiliary parameters, and back."""

import numpy as np

from ...arrays import Floats
from .compiled import inner
from .lookup import Lookup


@inner
def _tabulate(lookup: Lookup, coefficients: Floats) -> Floats:
    weights = np.zeros(lookup.panel_columns[-1])
    for link in range(len(lookup.link_column)):
        weights[lookup.link_column[link]] += coefficients[lookup.link_coefficient[link]]
    entries = np.zeros(lookup.panel_entries[-1])
    start = 0
    for panel in range(len(lookup.panel_entries) - 1):
        target = entries[lookup.panel_entries[panel] : lookup.panel_entries[panel + 1]]
        for column in range(lookup.panel_columns[panel], lookup.panel_columns[panel + 1]):
            values, weight = lookup.values[start : start + len(target)], weights[column]
            for entry in range(len(target)):
                target[entry] += weight * values[entry]
            start += len(target)
    return entries


@inner
def _pull_back(lookup: Lookup, entry_gradient: Floats, gradient: Floats) -> None:
    weights = np.empty(lookup.panel_columns[-1])
    start = 0
    for panel in range(len(lookup.panel_entries) - 1):
        source = entry_gradient[lookup.panel_entries[panel] : lookup.panel_entries[panel + 1]]
        for column in range(lookup.panel_columns[panel], lookup.panel_columns[panel + 1]):
            values, total = lookup.values[start : start + len(source)], 0.0
            for entry in range(len(source)):
                total += source[entry] * values[entry]
            weights[column] = total
            start += len(source)
    for link in range(len(lookup.link_column)):
        gradient[lookup.link_coefficient[link]] += weights[lookup.link_column[link]]


@inner
def _gather(lookup: Lookup, entries: Floats, eta: Floats) -> None:
    """Sum the rows' entries. Four tables to a pass take half the time of one each."""
    tables, fused = lookup.entry_of_row, len(lookup.entry_of_row) // 4 * 4
    eta[:] = 0.0
    for n in range(0, fused, 4):
        a, b = tables[n], tables[n + 1]
        c, d = tables[n + 2], tables[n + 3]
        for row in range(len(a)):
            eta[row] += entries[a[row]] + entries[b[row]] + entries[c[row]] + entries[d[row]]
    for n in range(fused, len(tables)):
        for row, entry in enumerate(tables[n]):
            eta[row] += entries[entry]


@inner
def _scatter(lookup: Lookup, residuals: Floats, sums: Floats) -> None:
    """Reverse `_gather`."""
    tables, fused = lookup.entry_of_row, len(lookup.entry_of_row) // 4 * 4
    for n in range(0, fused, 4):
        a, b = tables[n], tables[n + 1]
        c, d = tables[n + 2], tables[n + 3]
        for row in range(len(a)):
            residual = residuals[row]
            sums[a[row]] += residual
            sums[b[row]] += residual
            sums[c[row]] += residual
            sums[d[row]] += residual
    for n in range(fused, len(tables)):
        for row, entry in enumerate(tables[n]):
            sums[entry] += residuals[row]


@inner
def predict(lookup: Lookup, coefficients: Floats) -> tuple[Floats, Floats]:
    """The linear predictor by row, and the auxiliary parameters as cells by slots."""
    eta = np.empty(lookup.entry_of_row.shape[1])
    _gather(lookup, _tabulate(lookup, coefficients), eta)
    design, carriers, used = lookup.auxiliary_design, lookup.carriers, lookup.auxiliary_used
    auxiliary = np.zeros((len(carriers), design.shape[1]))
    for column in range(len(design)):
        for slot in range(design.shape[1]):
            total = 0.0
            for n in range(len(used)):
                total += design[column, slot, n] * coefficients[used[n]]
            for cell in range(len(carriers)):
                auxiliary[cell, slot] += carriers[cell, column] * total
    return eta, auxiliary


@inner
def predict_gradient(
    lookup: Lookup, by_eta: Floats, by_auxiliary: Floats, gradient: Floats
) -> None:
    """Reverse `predict`, adding to `gradient`."""
    by_entry = np.zeros(lookup.panel_entries[-1])
    _scatter(lookup, by_eta, by_entry)
    _pull_back(lookup, by_entry, gradient)
    design, carriers, used = lookup.auxiliary_design, lookup.carriers, lookup.auxiliary_used
    for column in range(len(design)):
        for slot in range(design.shape[1]):
            total = 0.0
            for cell in range(len(carriers)):
                total += carriers[cell, column] * by_auxiliary[cell, slot]
            for n in range(len(used)):
                gradient[used[n]] += design[column, slot, n] * total
