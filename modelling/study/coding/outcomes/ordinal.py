"""Reading an outcome that takes one of some ordered levels."""

from collections.abc import Sequence

import numpy as np

from ....arrays import Floats
from ....errors import unknown
from ...checks.suspect_values import is_code, missing_codes, says_no_value
from ...limits import MAX_LEVELS, MAX_OUTCOME_LEVELS
from ...names import level_key, match, quoted, spell
from ...numbers import as_number
from ...problems import levels_setting
from ...response import Response
from ...spec import Outcome
from ..arms import resolve_labels
from ..columns import Column, Levels
from ..level_order import guess_order
from .advice import other_kinds
from .amounts import holds_text, missing_line
from .reader import Reader, unread

_SHORT_SCALE = 8
"""On a longer scale, as for a measurement, a baseline value may predict very well."""


class OrdinalReader(Reader):
    def read[O: Outcome](self, column: Column, outcome: O) -> tuple[O, Response]:
        found = column.levels(
            MAX_LEVELS if outcome.levels else MAX_OUTCOME_LEVELS,
            outcome.levels or column.value_labels,
            outcome.labels,
            if_too_many=lambda: (
                f"an ordinal outcome has at most {MAX_OUTCOME_LEVELS} levels, and this has more. "
                + other_kinds(column, "ordinal")
            ),
        )
        order = found and (outcome.levels or _natural_order(column, outcome, found))
        if not found or not order:
            return outcome, unread(column)
        if strays := [name for name in found.names if name not in order]:
            column.complain(
                f"{quoted(strays)} {'are' if len(strays) > 1 else 'is'} not among the levels "
                f"({quoted(order)}). List every level in `levels`, or, for codes that mean no "
                f"value, put `{levels_setting('missing', (*(outcome.missing or ()), *strays[:10]))}` "
                "under [outcome]",
                np.isin(found.codes, [found.names.index(name) for name in strays]),
            )
        codes = found.ordered(order).codes
        labels = resolve_labels(column, "outcome.labels", outcome.labels, order)
        at = _resolved_level(column, outcome, order, labels)
        resolved = outcome.model_copy(update={"levels": order, "labels": labels, "at": at})
        return resolved, Response.of(np.where(codes < 0, np.nan, codes))

    def splits(self, response: Response) -> list[Floats]:
        cuts = np.unique(response.value)[1:]
        return [(response.value >= cut) * 1.0 for cut in cuts if len(cuts) < _SHORT_SCALE]


def doubtful_levels(column: Column, names: Sequence[str]) -> tuple[str, ...]:
    """Those of a scale's levels that may stand for no value: by their codes, or by their words."""
    if holds_text(column):
        return tuple(filter(says_no_value, names))
    codes = [column.value_labels.get(c, c) for c in map(spell, _codes_for_missing(column))]
    words = map(spell, column.cells[column.parsed.text].unique())
    return tuple(name for name in dict.fromkeys((*codes, *words)) if name in names)


def _codes_for_missing(column: Column, *, has_codes: bool = False) -> list[float]:
    """A scale's values that seem to mean no value, such as 9 after 1 to 4, and a rare 0 with it."""
    values = column.parsed.values
    codes = missing_codes(values, column.value_labels)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    for step in np.flatnonzero(np.diff(distinct) > 1):
        below, above = distinct[: step + 1].tolist(), distinct[step + 1 :].tolist()
        if len(below) > 1 and (np.diff(below[-3:]) <= 1).all() and all(map(is_code, above)):
            codes += above
        elif len(above) > 1 and above[0] >= 0 and all(map(is_code, below)):
            codes += below
    is_rare = len(distinct) > 3 and distinct[0] == 0 and 20 * counts[0] < counts[1:3].min()
    return sorted({*codes, *([0.0] if is_rare and (codes or has_codes) else [])})


def _natural_order(column: Column, outcome: Outcome, found: Levels) -> tuple[str, ...] | None:
    """Numbers from the lowest up, where the study lists no levels and none is in doubt."""
    names, parsed = found.names, column.parsed
    if holds_text(column):
        guessed = [name for name in guess_order(column, names) if not says_no_value(name)]
        line = levels_setting("levels", guessed)
        column.complain(
            f"the order of its levels must be given. Put `{line}` under [outcome], and check "
            "that it runs from one end of the scale to the other"
        )
        return None
    if parsed.text.any():
        column.complain(
            "text among numbers. List every level in `levels`, or what means no value in `missing`",
            parsed.text,
            quote=True,
        )
        return None
    order = tuple(sorted(names, key=lambda name: as_number(level_key(name))))
    if outcome.missing != () and (
        codes := _codes_for_missing(column, has_codes=bool(outcome.missing))
    ):
        scale = levels_setting("levels", [n for n in order if as_number(n) not in codes])
        column.complain(
            f"{' and '.join(map(spell, codes))} could be {'codes' if len(codes) > 1 else 'a code'} "
            f"for missing. If so, put `{missing_line(outcome, codes)}` and `{scale}` under "
            "[outcome]. Any that is a real level belongs in `levels` instead",
            np.isin(parsed.values, codes),
        )
    if len(order) < 2:
        column.complain("an ordinal outcome needs at least two levels")
    return order


def _resolved_level(
    column: Column, outcome: Outcome, order: tuple[str, ...], labels: dict[str, str]
) -> str | None:
    """The study's `at`, as `levels` spells it."""
    if outcome.at is None:
        return None
    code_of = {label: code for code, label in labels.items()}
    level = match(outcome.at, order) or code_of.get(match(outcome.at, code_of) or "")
    if level is None:
        column.reading.problems.append(f"outcome.at: {unknown('level', spell(outcome.at), order)}")
    elif level == order[0]:
        column.reading.problems.append(
            f"outcome.at: every patient is at {level!r} or a later level; choose a later one"
        )
    return level
