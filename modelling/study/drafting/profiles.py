"""What a column's name and values suggest, before its role is known."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Codes, Floats
from ..coding.columns import Column, Levels
from ..coding.covariates import holds_numbers
from ..limits import MAX_GROUPS
from ..names import plainly_named
from .vocabulary import EARLIER, SINCE, Name

YES = ("yes", "y", "x", "ja", "oui", "si", "true", "1")


@dataclass(frozen=True)
class Profile:
    column: Column
    words: str
    """The name's words, in lower case: "n_Arm2" is "n arm 2"."""
    label: str
    """The words of the file's label for it, if any."""
    levels: Levels | None
    numbers: Floats | None

    @classmethod
    def of(cls, column: Column) -> Profile:
        numbers = column.parsed.values
        is_numeric = holds_numbers(column) or bool(
            (numbers > 2).any() and not column.value_labels and not column.parsed.text.any()
        )
        label = _words(column.reading.table.labels.get(column.name, ""))
        levels = column.levels(MAX_GROUPS)
        return cls(column, _words(column.name), label, levels, numbers if is_numeric else None)

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def names(self) -> tuple[str, ...]:
        """Its levels, if it has few enough."""
        return self.levels.names if self.levels else ()

    @property
    def count(self) -> int:
        return len(self.levels.names) if self.levels else len(self.column.distinct[1])

    @property
    def codes(self) -> Codes:
        """Alike for rows of one value, and negative where a level is missing."""
        return self.levels.codes if self.levels else self.column.distinct[0]

    @property
    def is_ticked(self) -> bool:
        """Whether it holds only a yes or nothing, like a box on a form."""
        return self.count == 1 and bool(plainly_named(self.names, YES) and (self.codes < 0).any())

    @property
    def is_binary(self) -> bool:
        return self.is_ticked or (self.count == 2 and self.numbers is None)

    @property
    def is_earlier(self) -> bool:
        """Whether its name or label dates it before randomisation. CDISC's end in BL."""
        is_marked = self.mentions(EARLIER) or re.fullmatch(r"[A-Z]{3,}BL|BASE", self.name)
        return bool(is_marked) and not self.mentions(SINCE)

    def says(self, pattern: str) -> bool:
        """Whether some words of its name match."""
        return bool(re.search(rf"\b({pattern})\b", self.words))

    def mentions(self, pattern: str) -> bool:
        """Whether some words of its name or label match."""
        return self.says(pattern) or bool(re.search(rf"\b({pattern})\b", self.label))

    def is_called(self, name: Name) -> bool:
        """Whether its whole name, not just a part, says so."""
        return _is_whole(self.words, name)

    def is_labelled(self, name: Name) -> bool:
        return _is_whole(self.label, name)

    def determines(self, other: Profile) -> bool:
        """Whether rows that are alike in this are always alike in the other."""
        return combinations(self, other) == combinations(self)


def combinations(*profiles: Profile) -> int:
    """How many different rows these columns have."""
    key = np.zeros(len(profiles[0].codes), np.intp)
    for profile in profiles:
        key, found = pd.factorize(key * (profile.count + 2) + profile.codes + 2)
    return len(found)


def _words(text: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    words = re.findall(
        r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+", plain.replace("%", " pct ")
    )
    return " ".join(words).lower()


def _is_whole(words: str, name: Name) -> bool:
    rest, cores = re.subn(rf"\b({name.core})\b", "", words)
    return cores > 0 and all(re.fullmatch(name.filler, word) for word in rest.split())
