"""R's data files, with the labels and missing codes that haven and Hmisc give to columns.

Only data frames are converted, column by column, so whatever else a workspace holds does no harm.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from rdata.conversion import convert, dataframe_constructor
from rdata.parser import RObject, RObjectType, parse_data

from ...errors import EffectLensError
from ..names import quoted
from .table import Table, check_size, from_frame

_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)


@dataclass(frozen=True)
class _Object:
    """An R object, of which only the parts asked for are converted."""

    parsed: RObject
    encoding: str

    @cached_property
    def attributes(self) -> dict[str, Self]:
        return dict(self._pairs(self.parsed.attributes))

    def values(self) -> Any:
        """A vector's cells as a flat array, whatever its class, names and shape."""
        bare = replace(self.parsed, attributes=None)
        return convert(bare, default_encoding=self.encoding)

    def attribute(self, name: str) -> list[Any]:
        """The cells of an attribute; none if it is absent or is no vector."""
        found = self.attributes.get(name)
        return found.values().tolist() if found and found.parsed.info.type in _VECTORS else []

    def is_a(self, r_class: str) -> bool:
        return r_class in self.attribute("class")

    def members(self) -> list[tuple[str, Self]]:
        """What a workspace, a list or a data frame holds, by name or else by position."""
        if self.parsed.info.type != RObjectType.VEC:
            return list(self._pairs(self.parsed))
        names = self.attribute("names") or range(1, len(self.parsed.value) + 1)
        items = (replace(self, parsed=item) for item in self.parsed.value)
        return [(str(name or ""), item) for name, item in zip(names, items, strict=True)]

    def _pairs(self, link: RObject | None) -> Iterator[tuple[str, Self]]:
        while link is not None and link.info.type == RObjectType.LIST:
            item, rest = link.value
            name = convert(link.tag, default_encoding=self.encoding) if link.tag else ""
            yield str(name), replace(self, parsed=item)
            link = rest


@dataclass(frozen=True)
class _Column:
    name: str
    cells: Any
    """None for a list, which no study can use."""
    label: str | None = None
    value_labels: dict[Any, str] = field(default_factory=dict)


def read_data_frames(content: bytes, source: str) -> dict[str, Table]:
    """Each data frame in a decompressed .rda, .RData or .rds file, by name."""
    with warnings.catch_warnings(action="ignore"):  # of R classes that are read as their base type
        whole = _parse(content, source)
        objects = [(source, whole)] if whole.is_a("data.frame") else whole.members()
        return {name: _table(item, source) for name, item in objects if item.is_a("data.frame")}


def _parse(content: bytes, source: str) -> _Object:
    try:
        parsed = parse_data(content)
    except (ValueError, NotImplementedError, KeyError, RecursionError) as error:
        # rdata meets an unknown kind of object, an unknown compact vector, or too many objects.
        if "RObjectType" in str(error) or isinstance(error, KeyError | RecursionError):
            raise EffectLensError(
                f"{source} holds something that only R can read, such as a fitted model. In R, "
                'save the data frame alone: `saveRDS(trial, "trial.rds", version = 2)`.'
            ) from error
        raise
    return _Object(parsed.object, parsed.extra.encoding or "utf-8")


def _table(frame: _Object, source: str) -> Table:
    found = [column for name, item in frame.members() for column in _columns(name, item)]
    columns = [column for column in found if column.cells is not None]
    rows = len(columns[0].cells) if columns else 0
    check_size(source, rows, len(columns))
    by_position = {str(position): column.cells for position, column in enumerate(columns)}
    cells = dataframe_constructor(by_position, {"row.names": pd.RangeIndex(rows)})
    table = from_frame(
        cells.set_axis([column.name for column in columns], axis=1),
        source,
        {column.name: column.label for column in columns},
        {column.name: column.value_labels for column in columns if column.value_labels},
    )
    if lists := [column.name for column in found if column.cells is None]:
        return replace(table, notes=(f"Columns that hold lists were not read: {quoted(lists)}.",))
    return table


def _columns(name: str, item: _Object) -> Iterator[_Column]:
    """One column, or a matrix's or inner data frame's, named as R prints them: x.time, x.status."""
    if item.is_a("data.frame"):
        for part, inner in item.members():
            yield from _columns(f"{name}.{part}", inner)
    elif item.parsed.info.type not in _VECTORS:
        yield _Column(name, None)
    elif len(shape := item.attribute("dim")) > 1 and (width := int(np.prod(shape[1:]))) > 1:
        cells, height = _cells(item), shape[0]
        for position, part in enumerate(_headings(item, width)):
            column = _Column(f"{name}.{part}", cells[position * height : (position + 1) * height])
            yield _described_survival(column, item) if item.is_a("Surv") else column
    else:
        label = next(map(str, item.attribute("label")), None)
        yield _Column(name, _cells(item), label, _value_labels(item))


def _described_survival(column: _Column, surv: _Object) -> _Column:
    """A part of a Surv object, labelled with what only the object's attributes say."""
    if column.name.endswith(".status"):
        states = surv.attribute("states")
        return replace(
            column, value_labels=dict(enumerate(["censored", *states] if states else []))
        )
    censoring = {"left": "Left-censored time", "interval": "Interval-censored time"}
    return replace(column, label=censoring.get(next(iter(surv.attribute("type")), "")))


def _headings(matrix: _Object, width: int) -> list[Any]:
    if dimnames := matrix.attributes.get("dimnames"):
        names = dimnames.members()[1][1].values()
        if names is not None and len(names) == width:
            return list(names)
    return list(range(1, width + 1))


def _value_labels(column: _Object) -> dict[Any, str]:
    labels = column.attributes.get("labels") or column.attributes.get("value.labels")
    if labels is None or labels.parsed.info.type not in _VECTORS:
        return {}
    return dict(zip(labels.values().tolist(), labels.attribute("names"), strict=False))


def _cells(column: _Object) -> Any:
    cells = column.values()
    if column.is_a("factor"):
        # A level may itself be NA, which factorize codes as missing.
        codes, levels = pd.factorize(pd.Index(column.attribute("levels"), dtype="str"))
        by_r_code = np.append(-1, codes)
        return pd.Categorical.from_codes(
            by_r_code[np.ma.filled(cells, 0).astype(np.intp)], levels, column.is_a("ordered")
        )
    if column.is_a("integer64"):  # bit64 keeps whole numbers in the bits of doubles
        whole = cells.view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
    codes_for_missing, bounds = column.attribute("na_values"), column.attribute("na_range")
    if codes_for_missing or bounds:  # as SPSS declares them
        series = pd.Series(cells)
        missing = series.isin(codes_for_missing)
        return series.mask(missing | series.between(*bounds) if bounds else missing).array
    return cells
