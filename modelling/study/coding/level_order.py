"""A first guess at the order of a category's levels, for its owner to correct."""

import re
from collections.abc import Sequence

import numpy as np

from ..names import level_key
from ..spec import Covariate
from .columns import Column
from .covariates import code_covariate

_SCALES = (
    "no none absent nil normal|minimal|very low|low mild slight small light early"
    "|medium moderate intermediate mid middle average|high severe large heavy late advanced marked"
    "|very high|very severe|critical extreme",
    "never no none|former ex past previous|current yes",
    "never|rarely seldom|sometimes occasionally|often frequently|usually|always daily",
    "very poor|poor bad|fair|good|very good|excellent",
    "worse|same unchanged|better improved",
    "underweight|normal|overweight|obese",
    "none|primary|secondary|tertiary university",
    "0|i|ii|iii|iv|v|vi|vii|viii|ix|x",
)
"""Steps from lowest to highest. The words of one step rank alike."""
_BELOW = r"<|≤|under|below|less|up to"
_ABOVE = r">|≥|\+|over|above|more"


def guess_order(column: Column, levels: Sequence[str]) -> list[str]:
    """Lowest first: the file's own order if it has one, or else the order that the names suggest."""
    ordinal = Covariate(kind="ordinal")
    coded, _ = code_covariate(column, ordinal, np.ones(len(column.cells)), moderator=False)
    own = [level for level in coded.levels if level in levels]
    return own if own != list(levels) and len(own) == len(levels) else order_by_name(levels)


def order_by_name(levels: Sequence[str]) -> list[str]:
    """By their numbers, as in "<50" and "50-64", or their words, as in "mild" and "severe"."""
    if all(re.search(r"\d", level) for level in levels):
        return sorted(levels, key=_band) if _are_bands(levels) else list(levels)
    best = max((_ranks(scale, levels) for scale in _SCALES), key=len)
    if len(best) < 2:
        return list(levels)
    return sorted(levels, key=lambda level: best.get(level, np.inf))


def _are_bands(levels: Sequence[str]) -> bool:
    return any(re.search(f"{_BELOW}|{_ABOVE}", level_key(level)) for level in levels)


def _band(level: str) -> tuple[float, int]:
    key = level_key(level)
    first = float(re.findall(r"(?:(?<!\w)-)?\d+(?:\.\d+)?", key)[0])
    return first, -1 if re.match(_BELOW, key) else bool(re.search(_ABOVE, key))


def _ranks(scale: str, levels: Sequence[str]) -> dict[str, int]:
    """The step of each level that has a word of this scale."""
    steps = {word: n for n, step in enumerate(scale.split("|")) for word in _words(step)}
    found = {level: [steps[w] for w in _words(level) if w in steps] for level in levels}
    return {level: ranks[0] for level, ranks in found.items() if ranks}


def _words(text: str) -> list[str]:
    return re.findall(r"(?:very )?[^\W_]+", level_key(text).replace("_", " "))
