"""Stopping at a covariate's values that could mean two things, with the line that settles each."""

from collections.abc import Iterable

import numpy as np

from ...arrays import Floats, Mask
from ..coding.columns import Column
from ..names import quoted, spell
from ..problems import level_as_toml, levels_setting
from ..spec import NOT_RECORDED, Covariate
from .suspect_values import MOST_LISTED, far_values, is_skewed, missing_codes

_ENTRY = "its entry under [covariates]"


def check_codes(column: Column, covariate: Covariate, values: Floats) -> list[float]:
    """Complain of numbers that look like codes for missing, and return them."""
    if covariate.missing == () or (covariate.missing and covariate.transform):
        return []
    codes = missing_codes(values, column.value_labels)
    if codes:
        labels = column.value_labels
        named = [f"{c} ({labels[c]!r})" if c in labels else c for c in map(spell, codes)]
        if_real = 'transform = "none"' if covariate.missing else "missing = []"
        column.complain(
            f"{' and '.join(named)} could be {'codes' if len(codes) > 1 else 'a code'} for "
            f"missing. If so, put `{_missing_line(covariate, codes)}` in {_ENTRY}; for real "
            f"values, put `{if_real}`",
            np.isin(values, codes),
        )
    return codes


def check_far_values(column: Column, covariate: Covariate, values: Floats) -> None:
    """Complain of a few values that would decide the covariate's effect by themselves."""
    if covariate.transform or covariate.missing == () or not (far := far_values(values)):
        return
    rows = np.isin(values, far)
    rest = values[~rows]
    choices = ['`transform = "log"` to model its logarithm'] if np.nanmin(values) > 0 else []
    if len(far) <= MOST_LISTED:
        kind = 'kind = "smooth", ' if is_skewed(rest) and covariate.kind != "smooth" else ""
        curve = " and let the rest, which are skewed, follow a curve" if kind else ""
        choices.insert(
            0, f"`{kind}{_missing_line(covariate, far)}` to count them as missing{curve}"
        )
    choices.append('`transform = "none"` to use them as they are')
    column.complain(
        f"some values lie far from all the rest ({np.nanmin(rest):g} to {np.nanmax(rest):g}) and "
        f"would dominate the fit. Correct any that are mistyped or in another unit, or put in "
        f"{_ENTRY} {'; or '.join(choices)}",
        rows,
        quote=True,
    )


def check_positive(column: Column, values: Floats) -> None:
    column.complain(
        'a value must be above 0, since the study has `transform = "log"` for this covariate',
        values <= 0,
        quote=True,
    )


def complain_of_blanks(column: Column, covariate: Covariate, value: str, blanks: Mask) -> None:
    """For a column with one value and blanks, as a form's tick box is often saved."""
    others = [level for level in covariate.levels if level != value]
    opposite = {"1": "0", "Y": "N", "y": "n", "Yes": "No", "true": "false"}.get(value, "no")
    meaning = "0" if covariate.is_numeric else next(iter(others), opposite)
    if_unknown = "leave it out" if covariate.is_numeric else f'put `blank = "{NOT_RECORDED}"`'
    column.complain(
        f"every cell is {quoted([value])} or blank, so a blank could mean no. If so, put "
        f"`blank = {level_as_toml(meaning)}` in {_ENTRY}; if it means unknown, {if_unknown}",
        blanks,
    )


def _missing_line(covariate: Covariate, values: Iterable[float]) -> str:
    return levels_setting("missing", (*(covariate.missing or ()), *map(spell, values)))
