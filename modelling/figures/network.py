"""Figures of several trials: their forest plot, their network, and the arms' ranks."""

from collections.abc import Collection, Mapping, Sequence
from textwrap import wrap

import numpy as np

from ..arrays import Floats
from .distributions import row_axis
from .intervals import Estimates, forest
from .theme import (
    ALERT,
    CONTRAST,
    INK,
    MUTED,
    Figure,
    as_text,
    axis,
    figure,
    line,
    markers,
    points,
    rule,
    tint,
)

_LABEL_LETTERS = 20
_NODE_LETTERS = 12
_FEW = 8


def _short(name: str, letters: int) -> str:
    """Both its ends, since names often differ only in a year or a dose."""
    half = letters // 2
    return name if len(name) <= letters else f"{name[: half - 1]}…{name[-half:]}"


def _broken(name: str, letters: int = _LABEL_LETTERS, lines: int = 2) -> str:
    """On short lines, or on its own where it has several, which leaves a phone room for the plot."""
    parts = name.split("\n") if "\n" in name else wrap(name, letters, break_long_words=False)
    kept = [*parts[: lines - 1], " ".join(parts[lines - 1 :])]
    return "<br>".join(as_text(_short(part, letters + 5)) for part in kept if part)


def effects_forest(
    names: Sequence[str],
    sets: Sequence[Estimates],
    title: str,
    sides: str,
    no_effect: float,
    row_height: int = 30,
) -> Figure:
    """Ratios, whose `no_effect` is 1, go on a logarithmic axis with a few round ticks."""
    plot = forest(names, sets, title, "", no_effect, bool(no_effect), row_height)
    layout = plot["layout"]
    layout["yaxis"]["ticktext"] = [_broken(name) for name in names]
    # Across the whole figure, since long names leave the axis itself too narrow for it.
    place = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "yanchor": "top", "yshift": -50}
    note = {"text": f"<i>{as_text(sides)}</i>", "font": {"size": 12, "color": MUTED}}
    layout["annotations"] = [place | note | {"showarrow": False, "xanchor": "right"}]
    layout["margin"]["b"] = 72
    layout["legend"] |= {"x": 1, "xanchor": "right", "y": 1}
    if no_effect:
        ends = np.log10(np.concatenate([[1], *(np.ravel([x.lower, x.upper]) for x in sets)]))
        decades = np.nanmax(ends) - np.nanmin(ends)
        steps = (1, 1.5, 2, 3, 5, 7) if decades < 0.9 else (1, 2, 5) if decades < 1.7 else (1,)
        ticks = [step * 10.0**power for power in range(-6, 7) for step in steps]
        if decades > 0.4:
            layout["xaxis"] |= {"tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}
    layout["xaxis"]["tickangle"] = 0
    return plot


def with_summary_rows(plot: Figure, trials: int, mean: float) -> Figure:
    """Set off the rows after the first `trials`, which the last set fills, and mark the mean."""
    layout, summary = plot["layout"], plot["data"][-1]
    names = layout["yaxis"]["ticktext"]
    names[trials:] = [f"<b>{name}</b>" for name in names[trials:]]
    summary["y"] = layout["yaxis"]["tickvals"]
    summary["marker"] |= {"symbol": "diamond", "size": 13}
    summary["error_x"]["thickness"] = 4
    layout["shapes"] += [rule(x=mean, dash="dot"), rule(y=0.5 - trials)]
    return plot


def network_graph(
    names: Sequence[str],
    sizes: Sequence[float],
    trials: Mapping[tuple[int, int], int],
    marked: Collection[tuple[int, int]] = (),
) -> Figure:
    """Arms round a ring, evenly spaced in height so that no labels meet. `marked` edges are red."""
    count = len(names)
    right = (count + 1) // 2
    heights = [1 - (2 * np.arange(n) + 1) / n for n in (right, count - right)]
    y = np.concatenate([heights[0], -heights[1]])
    x = np.sqrt(1 - y**2) * np.where(np.arange(count) < right, 1, -1)
    most, edges = max(*trials.values(), 4), []
    for pair, number in trials.items():
        colour = tint(ALERT, 0.8) if pair in marked else tint(MUTED, 0.45)
        edges.append(line(x[list(pair)], y[list(pair)], colour, width=0.5 + 7 * number / most))
    diameters = 8 + (34 if count <= _FEW else 18) * np.sqrt(np.divide(sizes, max(sizes) or 1))
    nodes = markers(x, y, CONTRAST, size=points(diameters), opacity=1) | {
        "mode": "markers+text",
        "text": [_broken(name, _NODE_LETTERS) for name in names],
        "textposition": ["middle right" if side > 0 else "middle left" for side in x],
        "textfont": {"size": 12},
        "cliponaxis": False,
    }
    if count <= _FEW:
        # Off centre, where two edges might cross.
        at = np.array([[0.64 * z[a] + 0.36 * z[b] for a, b in trials] for z in (x, y)])
        numbers = {"mode": "markers+text", "text": list(map(str, trials.values()))}
        edges.append(markers(at[0], at[1], "white", size=20) | numbers)
    reach = [1.08 * np.abs(z).max() for z in (x, y)]
    across, up = (axis(visible=False, range=[-end, end]) for end in reach)
    margin = {"l": 88, "r": 88, "t": 26, "b": 26}
    height = max(280, 60 + 44 * right)
    return figure([*edges, nodes], across, up, height, margin=margin, hovermode=False)


def rank_grid(names: Sequence[str], chances: Floats) -> Figure:
    """Arms by ranks, darker where the arm is likelier to have that rank."""
    count = len(names)
    cells = {
        "type": "heatmap",
        "x": list(range(1, count + 1)),
        "y": [-n for n in range(count)],
        "z": [points(100 * row) for row in chances],
        "zmin": 0,
        "zmax": 100 if count <= _FEW else 100 * float(chances.max()),
        "colorscale": [[0, "#f3f6f8"], [0.4, "#7fb8c4"], [1, INK]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "texttemplate": "%{z:.0f}%" if count <= _FEW else "",
        "hovertemplate": "Rank %{x}: %{z:.1f}%<extra></extra>",
    }
    height = 36 if count <= _FEW else 22
    ticks = [rank for rank in range(1, count + 1) if count <= _FEW or rank == 1 or rank % 5 == 0]
    x = axis("Rank (1 is best)", tickvals=ticks, showgrid=False, showline=False)
    labels = [_broken(name, lines=height // 14) for name in names]
    y = row_axis(names) | {"showgrid": False, "ticktext": labels}
    return figure([cells], x, y, 80 + height * count)
