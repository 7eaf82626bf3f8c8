"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class EffectLensError(Exception):
    """A problem the user can mend. The message names the cause and the place."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not among `known`, with the nearest match."""
    by_folded = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"unknown {what} {name!r}; did you mean {by_folded[nearest[0]]!r}?"
    options = [repr(option) for option in by_folded.values()]
    listed = ", ".join(options[:12]) + (", ..." if len(options) > 12 else "")
    return f"unknown {what} {name!r}; " + (f"choose from {listed}" if listed else "there are none")
