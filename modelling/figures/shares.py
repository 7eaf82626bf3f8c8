"""Bars of the share of patients at each level or count."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from .distributions import Series, row_axis
from .theme import INK, Figure, as_text, axis, figure, points

_GOOD_TO_BAD = np.array([[214, 236, 232], [127, 184, 196], [62, 118, 163], [32, 48, 79]])
_LABELLED_SHARE = 5


def stacked_bars(
    rows: Sequence[str], levels: Sequence[str], shares: Sequence[Floats], last_is_worst: bool
) -> Figure:
    """A bar of percentages for each row. Worse levels are darker."""
    traces = []
    for position, (level, own) in enumerate(zip(levels, np.transpose(shares), strict=True)):
        badness = (
            position / (len(levels) - 1) if last_is_worst else 1 - position / (len(levels) - 1)
        )
        colour = [
            round(np.interp(badness, np.linspace(0, 1, 4), channel)) for channel in _GOOD_TO_BAD.T
        ]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": points(own),
                "y": [-n for n in range(len(rows))],
                "name": as_text(level),
                "showlegend": True,
                "text": [(f"{share:.0f}" if share >= _LABELLED_SHARE else "") for share in own],
                "textposition": "inside",
                "insidetextanchor": "middle",
                "textangle": 0,
                "textfont": {"color": "white" if badness > 0.5 else INK},
                "hoverinfo": "x+name",
                "marker": {
                    "color": "rgb({},{},{})".format(*colour),
                    "line": {"color": "white", "width": 1},
                },
            }
        )
    x, y = (
        axis("Patients (%)", range=[0, 100], showgrid=False),
        row_axis(rows) | {"showgrid": False},
    )
    plot = figure(traces, x, y, 130 + 55 * len(rows), barmode="stack", bargap=0.25)
    plot["layout"]["legend"]["traceorder"] = "normal"
    return plot


def grouped_bars(labels: Sequence[str], series: Sequence[Series], title: str) -> Figure:
    """Percentages side by side, under each label."""
    traces = [
        {
            "type": "bar",
            "x": list(labels),
            "y": points(each.draws),
            "name": as_text(each.name),
            "showlegend": True,
            "hoverinfo": "y+name",
            "marker": {"color": each.colour},
        }
        for each in series
    ]
    return figure(traces, axis(title, type="category"), axis("Patients (%)"), 260, barmode="group")
