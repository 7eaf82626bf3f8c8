"""Gathering everything that is wrong with a file into one message."""

from collections.abc import Sequence

from ..errors import EffectLensError
from .names import counted


def refusal(source: str, problems: Sequence[str]) -> EffectLensError:
    listed = "".join(f"\n  - {problem}" for problem in problems)
    return EffectLensError(f"{source}: {counted(len(problems), 'problem')} to mend.{listed}")


def places(word: str, numbers: Sequence[int], total: int) -> str:
    """Such as "line 4", or "lines 4, 9, 12 and 30 more"."""
    more = f" and {total - len(numbers):,} more" if total > len(numbers) else ""
    return f"{word}{'s' if total > 1 else ''} {', '.join(map(str, numbers))}{more}"
