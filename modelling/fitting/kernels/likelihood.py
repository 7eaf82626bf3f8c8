"""The binomial log-likelihood and its gradient, in one pass over the patients."""

from math import factorial

import numpy as np

from ...arrays import Floats
from .compiled import kernel
from .lookup import Lookup

# A block's factors, each at most 2, are multiplied before one logarithm: 2**1000 fits a float.
_BLOCK = 1000
_TAYLOR = tuple(1 / factorial(power) for power in range(14, -1, -1))


@kernel
def _decay(size: float) -> float:
    """exp(-size) to 1e-14, in arithmetic that vectorises where a call to exp does not."""
    small = (size if size < 40.0 else 40.0) / -64.0
    value = 0.0
    for coefficient in _TAYLOR:
        value = value * small + coefficient
    for _ in range(6):
        value *= value
    return value


@kernel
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


@kernel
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


@kernel
def _gather(lookup: Lookup, start: int, stop: int, entries: Floats, log_odds: Floats) -> None:
    """Sum the rows' entries. Four tables to a pass take half the time of one each."""
    tables, fused = lookup.entry_of_row, len(lookup.entry_of_row) // 4 * 4
    log_odds[:] = 0.0
    for n in range(0, fused, 4):
        a, b = tables[n, start:stop], tables[n + 1, start:stop]
        c, d = tables[n + 2, start:stop], tables[n + 3, start:stop]
        for row in range(len(a)):
            log_odds[row] += entries[a[row]] + entries[b[row]] + entries[c[row]] + entries[d[row]]
    for n in range(fused, len(tables)):
        for row, entry in enumerate(tables[n, start:stop]):
            log_odds[row] += entries[entry]


@kernel
def _scatter(lookup: Lookup, start: int, stop: int, residuals: Floats, sums: Floats) -> None:
    """Reverse `_gather`."""
    tables, fused = lookup.entry_of_row, len(lookup.entry_of_row) // 4 * 4
    for n in range(0, fused, 4):
        a, b = tables[n, start:stop], tables[n + 1, start:stop]
        c, d = tables[n + 2, start:stop], tables[n + 3, start:stop]
        for row in range(len(a)):
            residual = residuals[row]
            sums[a[row]] += residual
            sums[b[row]] += residual
            sums[c[row]] += residual
            sums[d[row]] += residual
    for n in range(fused, len(tables)):
        for row, entry in enumerate(tables[n, start:stop]):
            sums[entry] += residuals[row]


@kernel
def log_likelihood(lookup: Lookup, coefficients: Floats, gradient: Floats) -> float:
    """Without the binomial coefficients. Adds its gradient to `gradient`."""
    entries = _tabulate(lookup, coefficients)
    entry_gradient = np.zeros(len(entries))
    rows = len(lookup.events)
    log_odds, residuals = np.empty(_BLOCK), np.empty(_BLOCK)
    total, next_repeated = 0.0, 0
    for start in range(0, rows, _BLOCK):
        stop = min(start + _BLOCK, rows)
        events, totals = lookup.events[start:stop], lookup.totals[start:stop]
        _gather(lookup, start, stop, entries, log_odds)
        product, linear = 1.0, 0.0
        for row in range(len(events)):
            value = log_odds[row]
            decay = _decay(abs(value))
            product *= 1.0 + decay
            linear += value * (events[row] - (totals[row] if value > 0 else 0.0))
            risk = (1.0 if value > 0 else decay) / (1.0 + decay)
            residuals[row] = events[row] - totals[row] * risk
        total += linear - np.log(product)
        while next_repeated < len(lookup.repeated) and lookup.repeated[next_repeated] < stop:
            row = lookup.repeated[next_repeated] - start
            total -= (totals[row] - 1.0) * np.log1p(np.exp(-abs(log_odds[row])))
            next_repeated += 1
        _scatter(lookup, start, stop, residuals, entry_gradient)
    _pull_back(lookup, entry_gradient, gradient)
    return total
