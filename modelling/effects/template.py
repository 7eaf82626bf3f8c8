"""What a list of patients must hold to be scored, and an empty sheet to fill in."""

from typing import NamedTuple

from ..model.stored_fit import StoredFit
from ..spreadsheets import to_csv
from ..study.spec import NOT_RECORDED
from .contrasts import find_pair
from .limits import allowed_range
from .other_factors import other_factors

IDENTIFIER = "Name or ID (optional)"
"""The template's first heading. Scoring carries this column through without being asked."""

SHEET_ROW, UNUSUAL = "sheet_row", "unusual"
"""Columns that scoring adds."""

_BYTE_ORDER_MARK = "\ufeff"


class Needed(NamedTuple):
    """A column that scoring needs. A list may head it by `column`, or `heading` with or without its unit."""

    column: str
    heading: str
    unit: str
    allowed: str


def template(fit: StoredFit) -> list[Needed]:
    from ..study.coding.patients import headings  # Imports pandas, which no page needs to start.

    others = other_factors(fit, find_pair(fit))  # Refuses a fit with no arms.
    covariates = [
        Needed(name, accepted[0], fit.study.covariates[name].unit or "", _allowed(fit, name))
        for name, accepted in headings(fit.study).items()
    ]
    return covariates + [_other_factor(fit, name) for name in others]


def _other_factor(fit: StoredFit, name: str) -> Needed:
    assert fit.study.treatment
    factor = fit.study.treatment.factors[name]
    levels = ", ".join(factor.labels.get(level, level) for level in factor.levels)
    return Needed(name, name, "", f"{levels} or empty to average over them")


def template_csv(fit: StoredFit) -> str:
    """A sheet with the allowed values above the headings. Scoring reads it once it is filled in.

    It starts with the mark by which Excel knows UTF-8, and so shows units such as kg/m² rightly.
    """
    needed = template(fit)
    rows = (
        ["Allowed values:", *(x.allowed for x in needed)],
        [IDENTIFIER, *(x.heading for x in needed)],
    )
    return _BYTE_ORDER_MARK + to_csv(rows)


def _allowed(fit: StoredFit, name: str) -> str:
    covariate = fit.study.covariates[name]
    if covariate.is_numeric:
        low, high = allowed_range(fit, name)
        options = [f"from {low:g} to {high:g}"]
        may_be_empty = fit.summaries.covariates[name].has_missing
    else:
        options = [covariate.labels.get(x, x) for x in covariate.levels if x != NOT_RECORDED]
        may_be_empty = NOT_RECORDED in covariate.levels
    if covariate.blank is not None:
        options.append(f"empty for {covariate.labels.get(covariate.blank, covariate.blank)}")
    elif may_be_empty:
        options.append("empty if not recorded")
    *most, last = options
    return f"{', '.join(most)} or {last}" if most else last
