"""Writing a command's table as aligned text, CSV or JSON, a batch at a time."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal

from ..spreadsheets import to_csv

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "csv", "json"]


def formatted(batches: Iterable[pd.DataFrame], form: Format) -> Iterator[str]:
    for number, batch in enumerate(batches):
        if form == "json":
            records = batch.to_json(orient="records", double_precision=15, date_format="iso")
            yield (",\n" if number else "[") + records[1:-1]
        elif form == "csv":
            yield ("" if number else to_csv([list(batch.columns)])) + _csv_rows(batch)
        else:
            text = batch.to_string(
                index=False,
                na_rep="",
                float_format=lambda value: f"{value:.4g}" if abs(value) < 100 else f"{value:.1f}",
            )
            yield "".join(f"{line.rstrip()}\n" for line in text.splitlines())
    if form == "json":
        yield "]\n"


def _csv_rows(batch: pd.DataFrame) -> str:
    """Arrow turns numbers into text ten times as fast as pandas, but would put all text in quotes."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def cells(column: pd.Series[Any]) -> Any:
        # Arrow would write 10.0 as 10, which is then read back as another type.
        if column.dtype.kind in "iu" or (
            column.dtype.kind == "f" and not (column == column.round()).any()
        ):
            return pa.array(column, from_pandas=True).cast("string")
        codes, values = column.astype("str").factorize()
        texts = pa.array([to_csv([(value, "")])[:-2] for value in values], "string")
        return texts.take(pa.array(codes, mask=codes < 0))

    columns = (cells(column) for _, column in batch.items())
    lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    return "\n".join([*lines.to_pylist(), ""])
