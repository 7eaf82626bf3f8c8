"""R's data files, with the labels that the packages haven and Hmisc give to columns."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata
from rdata.conversion import DEFAULT_CLASS_MAP, dataframe_constructor

from .table import Table, from_frame


@dataclass(frozen=True)
class _Labelled:
    cells: Any
    label: str | None
    value_labels: dict[Any, str]


def read_data_frames(path: Path, source: str) -> dict[str, Table]:
    """Each data frame in an .rda, .RData or .rds file, by name."""

    def table(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> Table:
        labelled = {str(k): c for k, c in columns.items() if isinstance(c, _Labelled)}
        cells = {str(k): c for k, c in columns.items()} | {k: c.cells for k, c in labelled.items()}
        # Lists and matrices can be columns too, but never the columns of a study.
        flat = {k: c for k, c in cells.items() if getattr(c, "ndim", None) == 1}
        return from_frame(
            dataframe_constructor(flat, attributes),
            source,
            {name: column.label for name, column in labelled.items()},
            {name: column.value_labels for name, column in labelled.items()},
        )

    classes: dict[str | bytes, Any] = {**DEFAULT_CLASS_MAP, "data.frame": table}
    classes.update(dict.fromkeys(("factor", "ordered", "labelled", "haven_labelled"), _labelled))
    with warnings.catch_warnings(action="ignore"):  # of R classes that are read as their base type
        found = rdata.read_rds(path, constructor_dict=classes)
    objects = found if isinstance(found, dict) else {source: found}
    return {str(name): item for name, item in objects.items() if isinstance(item, Table)}


def _labelled(cells: Any, attributes: Mapping[str, Any]) -> _Labelled:
    if "levels" in attributes:
        codes, ordered = np.ma.filled(cells, 0) - 1, "ordered" in attributes["class"]
        levels = pd.Index([level or "" for level in attributes["levels"].tolist()])
        cells = pd.Categorical.from_codes(codes, levels, ordered)
    named: Any = attributes.get("labels")
    value_labels = {}
    if hasattr(named, "coords"):
        value_labels = dict(zip(named.values.tolist(), named[named.dims[0]].values, strict=True))
    return _Labelled(cells, next(map(str, attributes.get("label", ())), None), value_labels)
