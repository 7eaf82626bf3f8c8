"""Comparing and ordering names as people type them."""

import re
import unicodedata
from collections.abc import Iterable

from .limits import SMALLEST_COUNT
from .spec import as_label

MISSING = frozenset({"", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!"})
"""What programs and people write for no value, as keys."""

_PLAIN_MARKS = str.maketrans("\u2018’“”–—−", "''\"\"---", "\u200b\ufeff\u00ad")


def spell(value: object) -> str:
    """A cell as the level it names: without padding, and with 1, 1.0 and "1,0" alike."""
    text = " ".join(unicodedata.normalize("NFC", str(as_label(value))).split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)


def level_key(value: object) -> str:
    """Equal for two spellings of one level."""
    plain = unicodedata.normalize("NFKC", spell(value)).translate(_PLAIN_MARKS)
    return re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", plain.casefold().removesuffix("."))


def column_key(name: object) -> str:
    """Equal for two spellings of one column's name."""
    return re.sub(r"[ _.-]+", "_", level_key(name))


def natural(names: Iterable[str]) -> list[str]:
    """Sorted as a person would: T2 before T10, and 0.25 before 0.5."""

    def key(name: str) -> tuple[list[str | float], str]:
        parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", level_key(name))
        return [float(part) if i % 2 else part for i, part in enumerate(parts)], name

    return sorted(names, key=key)


def match(name: object, options: Iterable[str]) -> str | None:
    """The option that `name` spells, if any."""
    return next((option for option in options if level_key(option) == level_key(name)), None)


def plainly_named(levels: Iterable[str], words: Iterable[str]) -> str | None:
    """The level called by the earliest of `words`, with or without a code as in "0_placebo"."""
    bare = {re.sub(r"^\d+[ _.=:-]+(?=\D)", "", level_key(level)): level for level in levels}
    return next((bare[word] for word in words if word in bare), None)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def some_patients(count: float) -> str:
    """A number of patients as a note may give it, since notes enter the fit file."""
    return (
        f"under {SMALLEST_COUNT} patients"
        if 0 < count < SMALLEST_COUNT
        else counted(count, "patient")
    )


def quoted(names: Iterable[object], most: int = 6) -> str:
    """The first few names, each cut short."""
    texts = [str(name) for name in names]
    shown = [repr(text if len(text) <= 40 else text[:37] + "...") for text in texts[:most]]
    return ", ".join(shown) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
