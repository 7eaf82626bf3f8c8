"""What the Fit page's form holds, by name, so that it can outlast the upload it was made for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .fields import FILTERS, KINDS_WITH, NO_ID, ROLES
from .inputs import chosen_option
from .preview import Preview

type Read = Callable[[str], Any]
"""Gives an input's value by its id."""

SHOWN_IF = {"factor": ("dose", False), "split_by": ("groups", True)}
"""The roles that are offered only while another has a column, or has none."""

_DEFINING = ("outcome", "total", "treatment", "dose")
_LEVEL_OF = {
    "event": "outcome",
    "reference": "treatment",
    "treated": "treatment",
    "factor_reference": "factor",
}
_PLAIN = (
    *("title", "one_trial", "as_written", "harmful", "label", "blank", "percent", "binary"),
    *("time_unit", "outcome_unit", "at", "missing", "censoring"),
    *("labels", "unit", "equivalents", "common_scale", "pool_drugs"),
    *("intercepts", "between_trials"),
)
_OF_COVARIATE = ("kind", "missing", "blank", "transform", "baseline", "modifiers")


def has_field(kind: str, name: str) -> bool:
    """Whether the form shows this field for an outcome of this kind."""
    return kind in KINDS_WITH.get(name, (kind,))


def chosen_kind(read: Read) -> str:
    return str(read("outcome_kind") or "binary")


def chosen_column(read: Read, preview: Preview, role: str) -> str | None:
    """None while the field is hidden."""
    other, is_chosen = SHOWN_IF.get(role, (role, True))
    if bool(read(other)) != is_chosen or not has_field(chosen_kind(read), role):
        return None
    return chosen_option(read(role), preview.columns)


def chosen_levels(read: Read, preview: Preview, role: str) -> tuple[str, ...]:
    return preview.levels.get(chosen_column(read, preview, role) or "", ())


@dataclass(frozen=True)
class Choices:
    """The form's inputs hold positions in one upload's columns and levels; these hold the names."""

    columns: dict[str, str | None]
    """By role."""
    levels: dict[str, str | None]
    """The event, the reference and treated arms, and a second factor's reference."""
    where: dict[str, tuple[str, ...]]
    covariates: dict[str, dict[str, Any]]
    """For every column: its kind, options and order."""
    kind: str
    competing: tuple[str, ...]
    order: tuple[str, ...] = ()
    """Of an ordinal outcome's levels."""
    plain: dict[str, Any] = field(default_factory=dict)
    """What is typed, ticked or picked from a fixed list."""

    @classmethod
    def guessed(cls, preview: Preview) -> Self:
        return cls(
            {role: preview.roles.get(role) for role in ROLES},
            {name: preview.roles.get(name) for name in _LEVEL_OF},
            {column: (level,) for column, level in preview.where.items()},
            {
                name: {"kind": preview.covariates.get(name), "order": preview.orders.get(name, ())}
                for name in preview.columns
            },
            preview.roles["kind"] or "binary",
            preview.competing,
        )

    @classmethod
    def on_form(cls, read: Read, preview: Preview) -> Self:
        """As they stand on the form that was made for `preview`."""
        where = {}
        for name in FILTERS:
            if (column := chosen_option(read(name), preview.filterable)) is None:
                break
            where[column] = _at(read(f"{name}_values") or (), preview.levels[column])
        covariates = {}
        for n, name in enumerate(preview.columns):
            covariates[name] = {key: read(f"{key}{n}") for key in _OF_COVARIATE}
            levels = preview.levels.get(name, ())
            order = _at(read(f"order{n}").split(), levels) if levels else ()
            covariates[name]["order"] = _completed(order, levels)
        levels = chosen_levels(read, preview, "outcome")
        return cls(
            {role: chosen_column(read, preview, role) for role in ROLES},
            {
                name: chosen_option(read(name), chosen_levels(read, preview, role))
                for name, role in _LEVEL_OF.items()
            },
            where,
            covariates,
            chosen_kind(read),
            _at(read("competing") or (), levels),
            _completed(_at(read("levels").split(), levels), levels),
            {name: read(name) for name in _PLAIN} | {"no_id": read("id") == NO_ID},
        )

    def suit(self, preview: Preview) -> bool:
        """Whether an upload has the outcome and treatment columns that these were made for."""
        needed = set(filter(None, map(self.columns.get, _DEFINING)))
        return bool(self.columns["outcome"]) and needed <= set(preview.columns)

    def carried_to(self, preview: Preview) -> Self:
        """For another upload. What is new in it takes its guess."""
        covariates = self.guessed(preview).covariates
        for name in covariates.keys() & self.covariates.keys():
            kept, order = self.covariates[name], covariates[name]["order"]
            if kept["kind"] == "ordinal":
                order = _completed(kept["order"], order)
            covariates[name] = kept | {"order": order}
        where = {name: kept for name, kept in self.where.items() if name in preview.filterable}
        return replace(self, where=where, covariates=covariates)

    def order_for(self, preview: Preview, column: str) -> tuple[str, ...]:
        """A column's levels as an ordinal outcome: as they were left, or else as guessed."""
        is_kept = self.kind == "ordinal" and column == self.columns["outcome"]
        return _completed(self.order if is_kept else (), preview.orders[column])

    def level(self, name: str, column: str | None) -> str | None:
        """The event or an arm, if it was chosen for this column."""
        return self.levels[name] if column == self.columns[_LEVEL_OF[name]] else None


def _at(positions: Sequence[str], options: Sequence[str]) -> tuple[str, ...]:
    found = (chosen_option(position, options) for position in positions)
    return tuple(option for option in found if option is not None)


def _completed(order: Sequence[str], levels: Sequence[str]) -> tuple[str, ...]:
    """Each of `levels` once: first those that `order` has, in its order."""
    return tuple(dict.fromkeys([*(level for level in order if level in levels), *levels]))
