"""The look that every figure shares. Figures are plain Plotly dictionaries, which build fast."""

from collections.abc import Iterable
from html import escape
from math import ceil, floor, log10
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

type Figure = dict[str, Any]
type Trace = dict[str, Any]

INK = "#1f2d3a"
MUTED = "#5a6875"
AMBER = "#8a4b00"
GRID = "#e6eaee"
CONTRAST = "#2b7a78"
ALERT = "#a3211b"
# After Okabe and Ito, darkened where needed to stand out on white.
_SERIES = ("#0b69b0", "#c9640a", "#0a8a64", "#a84c86", "#3f9fd3", "#8a7400", "#5b4ba8", "#4d4d4d")
_PHONE_LETTERS = 48
_LETTER_PIXELS = 7.5


def series_colour(position: int) -> str:
    return _SERIES[position % len(_SERIES)]


def series_dash(position: int) -> str:
    return ("solid", "dash", "dot")[position // len(_SERIES) % 3]


def tint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def as_text(label: str) -> str:
    """Plotly reads some HTML in labels; users' text must show as typed."""
    return escape(label, quote=False)


def points(values: ArrayLike) -> list[Any]:
    """To five significant digits, which keeps messages short, with None for a gap."""
    array = np.asarray(values, float)
    known = np.isfinite(array)
    sizes = np.abs(np.where(known & (array != 0), array, 1.0))
    shift = 10 ** np.clip(4 - np.floor(np.log10(sizes)), 0, 12)
    rounded: list[Any] = (np.rint(array * shift) / shift).tolist()
    return (
        rounded
        if known.all()
        else [x if ok else None for x, ok in zip(rounded, known, strict=True)]
    )


def round_range(low: float, high: float) -> list[float]:
    """Widened to round numbers, so that an axis holds still while a slider moves a little."""
    span = (high - low) or 1.0
    unit = 10 ** floor(log10(span / 4))
    step = unit * next(n for n in (1, 2, 5, 10) if n * unit >= span / 8)
    return [floor(low / step) * step, ceil(high / step) * step]


def held_range(traces: list[Trace]) -> list[float]:
    """A round range for the y axis that takes in 0 and every point."""
    heights = [0, *(y for trace in traces for y in trace["y"] if y is not None)]
    return round_range(min(heights), max(heights))


def axis(
    title: str = "", note: str = "", letters: int = _PHONE_LETTERS, **options: object
) -> dict[str, Any]:
    """Past so many `letters`, a title's unit and each half of a note take a line of their own."""
    lines = note.split("  ·  ") if len(note) > letters else [note] if note else []
    text = as_text(title)
    if letters < min(len(title), _PHONE_LETTERS):
        text = text.replace(" (", "<br>(", 1)
    text += "".join(f"<br><i>{as_text(each)}</i>" for each in lines)
    return {
        "title": {"text": text, "font": {"size": 13, "color": MUTED}, "standoff": 8},
        "gridcolor": GRID,
        "zeroline": False,
        "fixedrange": True,
        "exponentformat": "power",
        "minexponent": 5,
        "minorloglabels": "complete",
        **options,
    }


def letters_beside(names: Iterable[str]) -> int:
    """How many fit under a phone's plot that has these names down its side."""
    return _PHONE_LETTERS - max(map(len, names), default=0)


def ratio_axis(title: str, traces: list[Trace]) -> dict[str, Any]:
    """A logarithmic y axis, with a few round ticks however far the traces reach."""
    heights = [y for trace in traces for y in trace["y"] if y] or [1]
    decades = log10(max(heights) / min(heights))
    if decades < 0.3 or decades > 4:
        return axis(title, type="log")
    steps = (1, 1.5, 2, 3, 5, 7) if decades < 1 else (1, 2, 5) if decades < 2.5 else (1, 3)
    ticks = [step * 10.0**power for power in range(-5, 6) for step in steps]
    return axis(title, type="log", tickvals=ticks, ticktext=[f"{tick:g}" for tick in ticks])


def line(x: ArrayLike, y: ArrayLike, colour: str, name: str = "", **style: object) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": points(x),
        "y": points(y),
        "name": as_text(name),
        "showlegend": bool(name),
        "hoverinfo": "x+y+name" if name else "skip",
        "line": {"color": colour, "width": 2.5, **style},
    }


def markers(x: ArrayLike, y: ArrayLike, colour: str, name: str = "", **style: object) -> Trace:
    marker = {"color": colour, "size": 9, **style}
    return line(x, y, colour, name) | {"mode": "markers", "marker": marker, "hoverinfo": "x+y"}


def ribbon(x: ArrayLike, lower: ArrayLike, upper: ArrayLike, fill: str, name: str = "") -> Trace:
    outline = np.concatenate([x, np.flip(x)]), np.concatenate([lower, np.flip(upper)])
    filled = {"fill": "toself", "fillcolor": fill, "hoverinfo": "skip"}
    return line(*outline, fill, name, width=0) | filled


def rule(*, x: float | None = None, y: float | None = None, dash: str = "solid") -> dict[str, Any]:
    """A reference line right across the plot."""
    at, across, value = ("x", "y", x) if y is None else ("y", "x", y)
    ends = {f"{at}0": value, f"{at}1": value, f"{across}0": 0, f"{across}1": 1}
    style = {"color": MUTED, "width": 1, "dash": dash}
    return {"type": "line", f"{across}ref": "paper", "line": style, **ends}


def figure(
    traces: list[Trace], x: dict[str, Any], y: dict[str, Any], height: int = 300, **layout: object
) -> Figure:
    has_legend = any(trace.get("showlegend") for trace in traces)
    upright = y["title"]["text"]
    if _LETTER_PIXELS * len(upright) > height:
        y = y | {"title": y["title"] | {"text": upright.replace(" (", "<br>(", 1)}}
    margin = {
        "l": 12 if y.get("visible") is False else 58 + 18 * y["title"]["text"].count("<br>"),
        "r": 14,
        "t": 34 if has_legend else 10,
        "b": 50 + 18 * x["title"]["text"].count("<br>"),
    }
    return {
        "data": traces,
        "layout": {
            "template": {},
            "height": height,
            "font": {"family": "Inter, system-ui, sans-serif", "size": 13, "color": INK},
            "margin": margin,
            "xaxis": {"showline": True, "linecolor": MUTED, "ticks": "outside", **x},
            "yaxis": y,
            "showlegend": has_legend,
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
            "dragmode": False,
            **layout,
        },
    }
