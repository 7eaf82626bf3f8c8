"""Writing a command's table as aligned text, CSV or JSON, a batch at a time."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

from ..spreadsheets import defused

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "csv", "json"]


def formatted(batches: Iterable["pd.DataFrame"], form: Format) -> Iterator[str]:
    for number, batch in enumerate(batches):
        if form == "json":
            records = batch.to_json(orient="records", double_precision=15, date_format="iso")
            yield (",\n" if number else "[") + records[1:-1]
        elif form == "csv":
            yield _safe_for_spreadsheets(batch).to_csv(
                index=False, header=not number, lineterminator="\n"
            )
        else:
            text = batch.to_string(
                index=False,
                na_rep="",
                float_format=lambda value: f"{value:.4g}" if abs(value) < 100 else f"{value:.1f}",
            )
            yield "".join(f"{line.rstrip()}\n" for line in text.splitlines())
    if form == "json":
        yield "]\n"


def _safe_for_spreadsheets(batch: "pd.DataFrame") -> "pd.DataFrame":
    texts = batch.select_dtypes(exclude=["number", "bool"])
    changes = {
        name: {
            cell: defused(cell) for cell in texts[name].dropna().unique() if defused(cell) != cell
        }
        for name in texts
    }
    batch = batch.assign(
        **{
            str(name): batch[name].astype(object).replace(cells)
            for name, cells in changes.items()
            if cells
        }
    )
    return batch.rename(columns=lambda name: defused(name))
