"""The fits that an app serves to everyone, each read when it is first chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..model.fit_file import BUNDLED_FITS, find_fit, load_fit, read_cover
from ..model.stored_fit import StoredFit


@dataclass
class Shelved:
    path: Path
    title: str
    is_of_doses: bool = False

    @cached_property
    def fit(self) -> StoredFit:
        return load_fit(self.path)


def shelve(fits: Sequence[str | Path]) -> dict[str, Shelved]:
    """By the name that links use."""
    shelf: dict[str, Shelved] = {}
    for path in map(find_fit, fits or BUNDLED_FITS):
        name = path.stem
        while name in shelf or name == OWN_FIT:
            name += "-2"
        shelf[name] = Shelved(path, *read_cover(path))
    return shelf


OWN_FIT = "yours"
"""The name of a visitor's own fit."""
