"""Dose curves, drawn so that what was studied stands apart from what is extrapolated."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats
from ..effects.estimates import band
from .distributions import Series
from .intervals import Estimates, error_bars
from .theme import INK, MUTED, Figure, Trace, figure, line, markers, ribbon, tint

EXTRAPOLATED = "Extrapolated"
CHOSEN = "Chosen dose"

type Mask = NDArray[np.bool_]


def split_line(x: Floats, series: Series, studied: Mask) -> list[Trace]:
    """A dotted line where one curve is extrapolated, then a full one over its studied stretch."""
    y, is_full = series.draws, studied[1:] & studied[:-1]
    ends_a_dotted_step = np.append(~is_full, False) | np.append(False, ~is_full)
    dotted = line(x, np.where(ends_a_dotted_step, y, np.nan), series.colour, dash="dot", width=2)
    full = line(x[studied], y[studied], series.colour, series.name, dash=series.dash)
    lone_point = {"mode": "lines+markers", "marker": {"size": 8}} if studied.sum() == 1 else {}
    return [dotted | {"name": EXTRAPOLATED}, full | lone_point]


def partly_studied(x: Floats, series: Series, interval: float, studied: Mask) -> list[Trace]:
    """A pale band throughout, a darker one over the studied stretch, and the median's two lines."""
    median, lower, upper = band(series.draws, interval)
    return [
        ribbon(x, lower, upper, tint(series.colour, 0.08)),
        ribbon(x[studied], lower[studied], upper[studied], tint(series.colour, 0.13)),
        *split_line(x, Series(median, series.colour, series.name, series.dash), studied),
    ]


def whiskers(x: ArrayLike, estimates: Estimates) -> Trace:
    """Points with upright intervals."""
    dots = markers(x, estimates.centre, estimates.colour, estimates.name, size=7)
    return dots | {"error_y": error_bars(estimates) | {"thickness": 1.25}, "cliponaxis": False}


def chosen_point(dose: float, height: float, named: bool = True) -> Trace:
    """The mark on a curve at the chosen dose. As a trace, it moves without redrawing the axes."""
    ring = {"color": "white", "width": 2}
    point = markers([dose], [height], INK, CHOSEN, size=13, symbol="diamond", line=ring)
    return point | {"showlegend": named, "cliponaxis": False}


def dose_figure(
    traces: list[Trace], x: dict[str, Any], y: dict[str, Any], height: int, **layout: object
) -> Figure:
    """A figure whose legend ends with the key to dotted lines."""
    key = line([np.nan], [np.nan], MUTED, EXTRAPOLATED, dash="dot", width=2)
    return figure([*traces, key], x, y, height, **layout)
