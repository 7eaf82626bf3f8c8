"""A first look at an upload. It runs as a child process, so a bad file cannot stall the app."""

import sys
from pathlib import Path

from ..errors import EffectLensError
from ..study.spec import Frozen

MOST_COLUMNS = 300

_ROWS = 5


class Preview(Frozen):
    rows: int
    head: tuple[tuple[str, ...], ...]
    """The column names, then the first rows."""
    roles: dict[str, str | None]
    """The guesses, by the Fit page's names for them."""
    where: dict[str, str]
    covariates: dict[str, str]
    doubtful: dict[str, str]
    levels: dict[str, tuple[str, ...]]
    labels: dict[str, str]
    notes: tuple[str, ...]

    @property
    def filterable(self) -> tuple[str, ...]:
        """The columns with few enough values to keep rows by."""
        return tuple(self.levels)


def preview(path: Path) -> Preview:
    from ..study.guessing import guess_roles  # These need pandas, which the app itself does not.
    from ..study.names import spell
    from ..study.reshaping import tidied
    from ..study.tables import read_table

    table = tidied(read_table(path))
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
        "event",
        "total",
        "treatment",
        "reference",
        "dose",
        "groups",
        "id",
        "frequency",
    )
    return Preview(
        rows=len(table.frame),
        head=(names, *rows),
        roles={role: getattr(draft, role) for role in roles},
        where=draft.where,
        covariates=dict(draft.covariates),
        doubtful=draft.doubtful,
        levels={name: tuple(levels) for name, levels in draft.levels.items()},
        labels=dict(table.labels),
        notes=table.notes,
    )


if __name__ == "__main__":
    try:
        print(preview(Path(sys.argv[1])).model_dump_json())
    except EffectLensError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
