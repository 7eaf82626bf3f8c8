"""What a column's name and values suggest, before its role is known."""

import re
from dataclasses import dataclass

from .columns import Column, Levels
from .covariates import holds_numbers
from .limits import MAX_GROUPS
from .trial import Floats

# Each is matched against whole words of a column's name; earlier patterns are surer.
OUTCOME = (
    r"outcome|primary|endpoint|events?",
    r"dea(d|ths?)|died|mortality|surviv\w*|alive|respon\w+|remi(ssion|tters?)|relapsed?|cured?",
    r"success\w*|failure|recover\w*|cases|status|[ry]|(day|week|month|year) \d+",
)
TREATMENT = (
    r"treat(ment|ed)?|trt\w*|tx|rx\w*|arm|alloc\w*|interven\w*|drug|agent",
    r"group|rand\w*",
)
EARLIER = r"prev\w*|prior|history|hx|base\w*|pre"


@dataclass(frozen=True)
class Profile:
    name: str
    words: str
    levels: Levels | None
    numbers: Floats | None

    @classmethod
    def of(cls, column: Column) -> "Profile":
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", column.name)
        numbers = column.parsed.values
        is_numeric = holds_numbers(column) or bool(
            (numbers > 2).any() and not column.value_labels and not column.parsed.text.any()
        )
        levels = column.levels(MAX_GROUPS)
        return cls(column.name, " ".join(words).lower(), levels, numbers if is_numeric else None)

    @property
    def count(self) -> int:
        return len(self.levels.names) if self.levels else MAX_GROUPS + 1

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", self.words))
