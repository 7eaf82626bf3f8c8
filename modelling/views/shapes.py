"""A curve in words: where it rises, where it turns and where it levels off."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats

_FLAT = 0.02
"""A curve is flat if it varies by less than this share of its size."""
_WIGGLE = 0.1
"""A turn counts if the curve then goes back by this share of its whole range."""
_SETTLED = 0.05
"""A curve has levelled off once it stays within this share of its range of its last value."""
_PLATEAU = 0.35
"""The least share of the x axis over which it must do so."""


def describe_shape(
    x: ArrayLike, y: ArrayLike, show_x: Callable[[float], str], show_y: Callable[[float], str]
) -> str:
    """A phrase to follow the curve's name, for `x` in rising order. Gaps (NaN) are skipped.

    Such as "stays near 0.85", "falls from 9% to 2%", "rises from 0 to 8, levelling off near
    20 mg" or "rises to 3.8 points near 40%, then falls to 0.4 points".
    """
    across, heights = np.asarray(x, float), np.asarray(y, float)
    known = np.isfinite(across) & np.isfinite(heights)
    across, heights = across[known], heights[known]
    if not len(heights):
        return "is not estimated"
    span = np.ptp(heights)
    if span <= _FLAT * np.abs(heights).max() or show_y(heights.min()) == show_y(heights.max()):
        return f"stays near {show_y(float(np.median(heights)))}"

    last = len(heights) - 1
    corners = [0, *_turns(heights, max(_WIGGLE * span, 1.5 * _FLAT * np.abs(heights).max())), last]
    legs = []
    for start, end in pairwise(corners):
        verb = "rises" if heights[end] > heights[start] else "falls"
        origin = f" from {show_y(heights[0])}" if len(corners) == 2 else ""
        place = f" near {show_x(across[end])}" if end < last else ""
        legs.append(f"{verb}{origin} to {show_y(_height_at(across, heights, end))}{place}")
    settled = np.flatnonzero(np.abs(heights - heights[-1]) > _SETTLED * span)[-1] + 1
    if across[-1] - across[settled] >= _PLATEAU * (across[-1] - across[0]):
        legs[-1] += f", levelling off near {show_x(across[settled])}"
    return ", then ".join(legs)


def _height_at(across: Floats, heights: Floats, position: int) -> float:
    """At a turn, the top of the parabola through it and its neighbours: a peak may lie between points."""
    if position == len(heights) - 1:
        return float(heights[position])
    near = slice(position - 1, position + 2)
    bend, rise, height = np.polyfit(across[near] - across[position], heights[near], 2)
    excess = -(rise**2) / (4 * bend) if bend else 0.0
    return (
        float(height + excess)
        if abs(excess) < _FLAT * np.ptp(heights)
        else float(heights[position])
    )


def _turns(heights: Floats, least: float) -> list[int]:
    """The positions of the peaks and troughs from which the curve moves by over `least`."""
    turns, direction, highest, lowest = [], 0, 0, 0
    for position, height in enumerate(heights):
        highest = position if height > heights[highest] else highest
        lowest = position if height < heights[lowest] else lowest
        if direction >= 0 and heights[highest] - height > least:
            turns += [highest] if direction else []
            direction, lowest = -1, position
        elif direction <= 0 and height - heights[lowest] > least:
            turns += [lowest] if direction else []
            direction, highest = 1, position
    return turns
