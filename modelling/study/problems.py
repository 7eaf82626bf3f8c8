"""Gathering everything that is wrong with a file into one message."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from ..errors import EffectLensError
from .names import counted
from .spec import toml_key


def refusal(source: str, problems: Sequence[str]) -> EffectLensError:
    listed = "".join(f"\n  - {problem}" for problem in problems)
    return EffectLensError(f"{source}: {counted(len(problems), 'problem')} to mend.{listed}")


def setting(key: str, value: object) -> str:
    """One line of a study file, such as `where = { visit = "Week 4" }`, ready to paste."""
    if isinstance(value, Mapping):
        text = "{ " + ", ".join(setting(name, each) for name, each in value.items()) + " }"
    else:
        text = json.dumps(value, ensure_ascii=False)
    return f"{toml_key(key)} = {text}".replace("\x7f", r"\u007f")  # TOML forbids a bare DEL


def levels_setting(key: str, levels: Iterable[str]) -> str:
    """A line that lists levels, such as `missing = [9, "unknown"]`."""
    return f"{key} = [{', '.join(map(level_as_toml, levels))}]"


def level_as_toml(level: str) -> str:
    """A level as a study file has it: bare if it is a number."""
    is_number = re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{0,3}[1-9])?", level)
    return level if is_number else setting("x", level).removeprefix("x = ")


def places(word: str, numbers: Sequence[int], total: int) -> str:
    """Such as "line 4", or "lines 4, 9, 12 and 30 more"."""
    more = f" and {total - len(numbers):,} more" if total > len(numbers) else ""
    return f"{word}{'s' if total > 1 else ''} {', '.join(map(str, numbers))}{more}"
