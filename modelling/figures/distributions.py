"""Densities, ridgelines and histograms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..effects.densities import density
from ..effects.estimates import band
from .theme import (
    CONTRAST,
    Figure,
    as_text,
    axis,
    figure,
    line,
    points,
    ribbon,
    round_range,
    rule,
    tint,
)

_THINNEST_BAR = 0.03
"""As a share of its axis."""


@dataclass(frozen=True)
class Series:
    """Draws, along the last axis, with how to show them."""

    draws: Floats
    colour: str = CONTRAST
    name: str = ""
    dash: str = "solid"


@dataclass(frozen=True)
class Tail:
    threshold: float
    above: bool

    def probability(self, draws: Floats) -> Floats:
        beyond = draws > self.threshold if self.above else draws < self.threshold
        return np.asarray(beyond.mean(axis=-1))


def densities(
    series: Sequence[Series],
    title: str,
    *,
    interval: float,
    sides: str = "",
    no_effect: float | None = None,
    tail: Tail | None = None,
) -> Figure:
    """Each density with its tail shaded, and its median and interval beneath.

    Draws that are all alike have no density, and are drawn as an upright rule.
    """
    shapes = _shapes(series)
    traces = []
    for position, (each, (values, heights)) in enumerate(zip(series, shapes, strict=True), 1):
        if tail:
            shaded = np.unique((np.maximum if tail.above else np.minimum)(values, tail.threshold))
            under = line(shaded, np.interp(shaded, values, heights), each.colour, width=0)
            traces.append(under | {"fill": "tozeroy", "fillcolor": tint(each.colour, 0.3)})
        traces.append(line(values, heights, each.colour, each.name))
        median, lower, upper = band(each.draws, interval)
        bar = line([lower, median, upper], [-0.07 * position] * 3, each.colour, width=3)
        traces.append(bar | {"mode": "lines+markers", "marker": {"size": [0, 10, 0], "opacity": 1}})
    marks = [] if no_effect is None else [no_effect]
    ends = [*marks, *(values[end] for values, _ in shapes for end in (0, -1))]
    rules = [rule(x=mark) for mark in marks]
    rules += [rule(x=tail.threshold, dash="dot")] if tail else []
    return figure(
        traces,
        axis(title, sides, range=round_range(min(ends), max(ends)), showgrid=False),
        axis(visible=False, range=[-0.07 * len(series) - 0.06, 1.05]),
        240,
        shapes=rules,
        hovermode=False,
    )


def _shapes(series: Sequence[Series]) -> list[tuple[Floats, Floats]]:
    """Each one's values and heights, scaled so that the tallest density, and any rule, reach 1."""
    found = [None if _is_fixed(each.draws) else density(each.draws) for each in series]
    top = max((shape[1].max() for shape in found if shape), default=1.0)
    return [
        (shape[0], shape[1] / top) if shape else (np.full(2, each.draws[0]), np.array([0.0, 1.0]))
        for each, shape in zip(series, found, strict=True)
    ]


def _is_fixed(draws: Floats) -> bool:
    """But for rounding."""
    return bool(np.ptp(draws) <= 1e-9 * abs(draws[0]))


def ridgeline(names: Sequence[str], draws: Floats, title: str) -> Figure:
    traces = []
    for position, row in enumerate(draws):
        values, heights = density(row)
        floor = np.full(len(values), -position)
        traces.append(
            ribbon(values, floor, floor + 0.9 * heights / heights.max(), tint(CONTRAST, 0.45))
        )
    rows = row_axis(names) | {"range": [0.5 - len(names), 1]}
    return figure(traces, axis(title), rows, 80 + 24 * len(names), shapes=[rule(x=0)])


def row_axis(names: Sequence[str]) -> dict[str, object]:
    """Names down the side, the first at 0 and the next at -1."""
    shortened = [
        as_text(name if len(name) <= 44 else f"{name[:21]}…{name[-22:]}") for name in names
    ]
    positions = [-n for n in range(len(names))]
    ends = [0.4 - len(names), 0.6]
    return axis(
        tickvals=positions,
        ticktext=shortened,
        ticklabelstandoff=4,
        automargin=True,
        range=ends,
        tickfont={"size": 12},
    )


def histograms(
    series: Sequence[tuple[Floats, Sequence[int], str, str]],
    title: str,
    sides: str = "",
    no_effect: float | None = None,
) -> Figure:
    """From each one's edges, counts, colour and name. One too narrow to see becomes a single bar."""
    marks = [] if no_effect is None else [no_effect]
    thinnest = _THINNEST_BAR * np.ptp([*marks, *(x for edges, *_ in series for x in edges)])
    series = [
        (edges, counts, colour, name)
        if np.ptp(edges) > 2 * thinnest
        else (edges.mean() + thinnest * np.array([-0.5, 0.5]), [sum(counts)], colour, name)
        for edges, counts, colour, name in series
    ]
    traces = [
        {
            "type": "bar",
            "x": points((edges[1:] + edges[:-1]) / 2),
            "y": list(counts),
            "width": float(edges[1] - edges[0]),
            "name": as_text(name),
            "showlegend": bool(name),
            "hoverinfo": "x+y",
            "marker": {"color": tint(colour, 0.55), "line": {"color": "white", "width": 0.5}},
        }
        for edges, counts, colour, name in series
    ]
    rules = [rule(x=mark) for mark in marks]
    x = axis(title, sides, showgrid=False)
    return figure(
        traces, x, axis("Patients", automargin=True), 260, barmode="overlay", shapes=rules
    )
