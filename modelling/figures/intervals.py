"""Estimates with their intervals: along a continuous axis, or row by row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..effects.estimates import band
from ..model.summaries import Estimate
from .distributions import Series, row_axis
from .theme import (
    CONTRAST,
    Figure,
    Trace,
    axis,
    figure,
    letters_beside,
    line,
    markers,
    points,
    ribbon,
    round_range,
    rule,
    tint,
)

_SINGLE_DRAWS = 15


@dataclass(frozen=True)
class Estimates:
    """One point and interval per row of a forest plot."""

    centre: ArrayLike
    lower: ArrayLike
    upper: ArrayLike
    colour: str = CONTRAST
    name: str = ""

    @classmethod
    def of(cls, series: Series, interval: float) -> Estimates:
        median, lower, upper = band(series.draws, interval)
        return cls(median, lower, upper, series.colour, series.name)

    @classmethod
    def listed(
        cls, found: Sequence[Estimate | None], factor: float, colour: str = CONTRAST, name: str = ""
    ) -> Estimates:
        values = [(e.median, e.lower, e.upper) if e else (np.nan,) * 3 for e in found]
        median, lower, upper = factor * np.array(values).T
        return cls(median, lower, upper, colour, name)


def banded(x: Floats, series: Series, interval: float) -> list[Trace]:
    """A band, and the median over it."""
    median, lower, upper = band(series.draws, interval)
    curve = line(x, median, series.colour, series.name, dash=series.dash)
    return [ribbon(x, lower, upper, tint(series.colour, 0.15)), curve]


def many_lines(lines: Sequence[tuple[Floats, Floats]], colour: str, name: str = "") -> Trace:
    """Thin lines in one trace, which Plotly draws far faster than a trace each."""
    x, y = (np.concatenate([np.append(each[axis], np.nan) for each in lines]) for axis in (0, 1))
    return line(x, y, colour, name, width=1) | {"hoverinfo": "skip"}


def single_draws(x: Floats, series: Series) -> Trace:
    chosen = series.draws[:, :: max(series.draws.shape[1] // _SINGLE_DRAWS, 1)]
    return many_lines([(x, draw) for draw in chosen.T], tint(series.colour, 0.22))


def error_bars(estimates: Estimates) -> dict[str, object]:
    """Plotly's bars from each centre to the ends of its interval."""
    return {
        "array": points(np.subtract(estimates.upper, estimates.centre)),
        "arrayminus": points(np.subtract(estimates.centre, estimates.lower)),
        "width": 0,
        "thickness": 2,
        "color": estimates.colour,
    }


def forest(
    names: Sequence[str],
    sets: Sequence[Estimates],
    title: str,
    sides: str = "",
    no_effect: float | None = None,
    log: bool = False,
    row_height: int | None = None,
    is_held: bool = False,
) -> Figure:
    """With `is_held`, a linear axis ends on round numbers, to hold still while a slider moves."""
    traces = []
    for number, each in enumerate(sets):
        rows = -np.arange(len(names)) + 0.26 * ((len(sets) - 1) / 2 - number) * min(
            1, 3 / len(sets)
        )
        bars = {"error_x": error_bars(each), "hoverinfo": "x"}
        traces.append(markers(each.centre, rows, each.colour, each.name) | bars)
    x = axis(title, sides, letters_beside(names), type="log" if log else "linear", automargin=True)
    if is_held:
        ends = [*(end for each in sets for end in np.ravel([each.lower, each.upper])), no_effect]
        known = [float(end) for end in ends if end is not None]
        room = 0.02 * (max(known) - min(known))  # So that no rule passes for the plot's edge.
        x["range"] = round_range(min(known) - room, max(known) + room)
    height = (
        92
        + 18 * max(x["title"]["text"].count("<br>"), 1)
        + len(names) * (row_height or 14 + 10 * min(len(sets), 3))
    )
    rules = [] if no_effect is None else [rule(x=no_effect)]
    return figure(traces, x, row_axis(names) | {"showgrid": False}, height, shapes=rules)
