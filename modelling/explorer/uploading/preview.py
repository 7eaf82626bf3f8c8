"""A first look at an upload. It runs as a child process, so a bad file cannot stall the app."""

import sys
from pathlib import Path

from ...errors import EffectLensError
from ...study.limits import MAX_OUTCOME_LEVELS
from ...study.spec import Frozen

MOST_COLUMNS = 300

_ROWS = 5


class Preview(Frozen):
    sheets: tuple[str, ...]
    """The file's sheets or data frames, if it has several."""
    sheet: str | None
    rows: int
    head: tuple[tuple[str, ...], ...]
    """The column names, then the first rows."""
    roles: dict[str, str | None]
    """The guesses, by the Fit page's names for them."""
    competing: tuple[str, ...]
    possible_factors: tuple[str, ...]
    where: dict[str, str]
    covariates: dict[str, str]
    doubtful: dict[str, str]
    levels: dict[str, tuple[str, ...]]
    events: dict[str, str | None]
    """Each column's level that would plainly be the event, were it the outcome."""
    orders: dict[str, tuple[str, ...]]
    """A guess at each column's levels from lowest to highest."""
    codes: dict[str, tuple[str, ...]]
    """Each column's levels that may stand for no value, were it an ordinal outcome."""
    time_units: dict[str, str | None]
    labels: dict[str, str]
    notes: tuple[str, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return self.head[0]

    @property
    def filterable(self) -> tuple[str, ...]:
        """The columns with few enough values to keep rows by."""
        return tuple(self.levels)


def preview(path: Path, wanted: str | None = None) -> Preview:
    """Of the sheet that is `wanted` if the file has one of that name, or else of its largest."""
    from ...study.coding.columns import (  # These need pandas, which the app itself does not.
        Column,
        Reading,
    )
    from ...study.coding.level_order import guess_order
    from ...study.coding.outcomes.durations import unit_of
    from ...study.coding.outcomes.events import cdisc_event, is_censoring_flag, plain_event
    from ...study.coding.outcomes.ordinal import doubtful_levels
    from ...study.coding.reshaping import tidied
    from ...study.drafting.roles import guess_roles
    from ...study.names import spell
    from ...study.reading.opening import checked, read_file
    from ...study.reading.sheets import Sheets

    found, sheets, sheet = read_file(path), tuple[str, ...](), None
    if isinstance(found, Sheets):
        chosen = found.choose(wanted=wanted if wanted in found.names else None)
        if len(found.names) > 1:
            sheets, sheet = found.names, chosen
        found = found.table(chosen)
    table = tidied(checked(found))
    if len(table.frame.columns) > MOST_COLUMNS:
        raise EffectLensError(
            f"{table.source} has more than {MOST_COLUMNS} columns, too many to assign here. "
            "Keep those that you need, or use `effectlens init`."
        )
    draft, names = guess_roles(table), tuple(table.frame.columns)
    labelled = [table.value_labels.get(name, {}) for name in names]
    rows = [
        tuple(
            labels.get(spell(cell), spell(cell))[:40]
            for labels, cell in zip(labelled, row, strict=True)
        )
        for row in table.frame.head(_ROWS).itertuples(index=False)
    ]
    roles = (
        "outcome",
        "kind",
        "time",
        "se",
        "sd",
        "event",
        "total",
        "treatment",
        "reference",
        "factor",
        "factor_reference",
        "dose",
        "centres",
        "groups",
        "id",
        "frequency",
    )
    columns = {name: Column(Reading(table), name) for name in draft.levels}
    return Preview(
        sheets=sheets,
        sheet=sheet,
        rows=len(table.frame),
        head=(names, *rows),
        roles={role: getattr(draft, role) for role in roles},
        competing=draft.competing,
        possible_factors=draft.possible_factors,
        where=draft.where,
        covariates=dict(draft.covariates),
        doubtful=draft.doubtful,
        levels={name: tuple(levels) for name, levels in draft.levels.items()},
        events={
            name: cdisc_event(columns[name], levels)
            if is_censoring_flag(columns[name])
            else plain_event(columns[name], levels)
            for name, levels in draft.levels.items()
        },
        orders={
            name: tuple(guess_order(columns[name], levels)) for name, levels in draft.levels.items()
        },
        codes={
            name: doubtful_levels(c, draft.levels[name])
            for name, c in columns.items()
            if len(draft.levels[name]) <= MAX_OUTCOME_LEVELS
        },
        time_units={name: unit_of(Column(Reading(table), name)) for name in names},
        labels=dict(table.labels),
        notes=table.notes,
    )


if __name__ == "__main__":
    try:
        print(preview(Path(sys.argv[1]), *sys.argv[2:]).model_dump_json())
    except EffectLensError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
