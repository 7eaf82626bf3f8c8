"""The fit file: one NetCDF that ArviZ opens. docs/fit-file.md describes the format."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
from numpy.typing import NDArray

from ..errors import EffectLensError, unknown
from ..files import packaged, write_atomically
from ..outputs import Output
from ..study.spec import Frozen
from .migrations import migrate
from .posterior import AXES, Diagnostics, Posterior
from .stored_fit import Record, StoredFit
from .summaries import Summaries
from .terms import Model

FORMAT_VERSION = 2
BUNDLED_FITS = ("gusto", "ist", "colon", "smoking", "ssri", "aripiprazole", "antipsychotics")

_MAX_BYTES = 2**31
_SAMPLE = ("chain", "draw")
_FIRST_WITH_CHECKSUMS = 2
_CHECKSUMMED = (
    "effectlens_format",
    "title",
    "models",
    "record",
    "summaries",
    "model",
    "diagnostics",
)
"""Attributes that the `checksum` of their group covers. HDF5 itself checks the arrays."""


def find_fit(fit: str | Path) -> Path:
    """The file behind a path or a bundled name."""
    if isinstance(fit, str) and fit in BUNDLED_FITS:
        return packaged("effectlens.fitted", f"{fit}.nc")
    if not Path(fit).is_file():
        hint = "" if Path(fit).suffix else f", and {unknown('bundled fit', str(fit), BUNDLED_FITS)}"
        raise EffectLensError(f"There is no file {fit}{hint}")
    return Path(fit)


def save_fit(fit: StoredFit, output: Output) -> None:
    with _creating(output.write) as file:
        _write_json(file, "record", fit.record)
        _write_json(file, "summaries", fit.summaries)
        file.attrs["title"] = fit.study.title
        file.attrs["models"] = ",".join(fit.models)
        for name, posterior in fit.models.items():
            is_default = name == fit.record.default_model
            _write_posterior(file if is_default else file.create_group(f"models/{name}"), posterior)
        for number, pair in enumerate(fit.further):
            for part, posterior in zip(("overall", "spared"), pair, strict=True):
                _write_posterior(file.create_group(f"further/{number}/{part}"), posterior)
        if rival := fit.posterior().rival:
            _write_posterior(file.create_group("competing"), rival)
        for name, values in fit.averages.items():
            axes = ("arm", "cause", "parameter", "sample")
            _write_array(file.create_group(f"average_patient/{name}"), "predictor", axes, values)
        if fit.averaged is not None:
            by = ("curve", "subgroup", "at", "mesh", "sample")
            _write_array(file.create_group("averaged"), "difference", by, fit.averaged)


def load_fit(path: Path, name: str | None = None) -> StoredFit:
    """Read a whole fit. `name` stands for the file in messages."""
    with _opening(path, name or path.name) as (file, version):
        record = _read_json(file, "record", Record, version)
        summaries = _read_json(file, "summaries", Summaries, version)
        models = {
            model: _read_posterior(
                file if model == record.default_model else file["models"][model], version
            )
            for model in file.attrs["models"].split(",")
        }
        further = tuple(
            (
                _read_posterior(file[f"further/{number}/overall"], version),
                _read_posterior(file[f"further/{number}/spared"], version),
            )
            for number in range(len(record.study.further_outcomes))
        )
        averaged = _read_averaged(file["averaged"]) if record.study.dose else None
        if "competing" in file.groups:
            rival = _read_posterior(file["competing"], version)
            models = {name: replace(each, rival=rival) for name, each in models.items()}
        stored = file["average_patient"].groups if "average_patient" in file.groups else {}
        averages = {name: _read_array(group["predictor"]) for name, group in stored.items()}
        return StoredFit(record, summaries, models, further, averaged, averages)


def _read_averaged(group: Any) -> NDArray[Any]:
    if "risk_difference" in group.variables:  # Format 1 had no times or levels.
        return _read_array(group["risk_difference"])[:, :, None]
    return _read_array(group["difference"])


def read_cover(path: Path) -> tuple[str, bool]:
    """A fit's title, and whether it is of doses, without reading the rest."""
    with _opening(path, path.name) as (file, _):
        return str(file.attrs["title"]), "averaged" in file.groups


def save_posterior(posterior: Posterior, path: Path) -> None:
    with _creating(partial(write_atomically, path)) as file:
        _write_posterior(file, posterior)


def load_posterior(path: Path) -> Posterior:
    with _opening(path, path.name) as (file, version):
        return _read_posterior(file, version)


@contextmanager
def _creating(write: Callable[[bytes], None]) -> Iterator[Any]:
    # Built in memory, because HDF5 does not recover from a disk that fills under it.
    content = BytesIO()
    with h5netcdf.File(content, "w") as file:
        file.attrs["effectlens_format"] = FORMAT_VERSION
        yield file
        _stamp(file)
    write(content.getvalue())


@contextmanager
def _opening(path: Path, name: str) -> Iterator[tuple[Any, int]]:
    """The open file and its format. Any sign of damage, now or while reading, is reported."""
    try:
        with h5netcdf.File(path, "r", decode_vlen_strings=True) as file:
            if "effectlens_format" not in file.attrs:
                raise EffectLensError(f"{name} is a NetCDF file, but not a fit from EffectLens.")
            if (version := int(file.attrs["effectlens_format"])) > FORMAT_VERSION:
                raise EffectLensError(
                    f"{name} has format {version}, from a newer EffectLens; this one reads up to "
                    f"format {FORMAT_VERSION}. Upgrade EffectLens to open it."
                )
            _verify(file, version)
            yield file, version
    except PermissionError as error:
        raise EffectLensError(f"Cannot read {name}: permission denied.") from error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise EffectLensError(
            f"{name} is not a whole EffectLens fit: it is cut short, damaged or another kind of "
            "file. Copy it again, or repeat the fit."
        ) from error


def _checksum(group: Any) -> str:
    texts = {name: str(group.attrs[name]) for name in _CHECKSUMMED if name in group.attrs}
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def _stamp(group: Any) -> None:
    group.attrs["checksum"] = _checksum(group)


def _verify(group: Any, version: int) -> None:
    # A checksum that is there counts in any format, since the format's number may be the damage.
    is_due = version >= _FIRST_WITH_CHECKSUMS or "checksum" in group.attrs
    if is_due and group.attrs["checksum"] != _checksum(group):
        raise ValueError("the checksum does not match")


def _write_array(group: Any, name: str, axes: tuple[str, ...], values: NDArray[Any]) -> None:
    for axis, size in zip(axes, values.shape, strict=True):
        if axis not in group.dimensions:
            group.dimensions[axis] = size
    is_flag = values.dtype == bool
    stored = values.astype(np.int8) if is_flag else values
    variable = group.create_variable(
        name,
        axes,
        data=stored,
        compression="gzip",
        shuffle=True,
        fletcher32=True,
        chunks=values.shape,
    )
    if is_flag:
        variable.attrs["dtype"] = "bool"  # As xarray writes booleans.


def _read_array(variable: Any) -> NDArray[Any]:
    if variable.dtype.itemsize * np.prod(variable.shape, dtype=float) > _MAX_BYTES:
        raise ValueError("larger than any fit")
    return np.asarray(variable[...], bool if variable.attrs.get("dtype") == "bool" else None)


def _write_json(group: Any, name: str, content: Frozen) -> None:
    group.attrs[name] = content.model_dump_json()


def _read_json[T: Frozen](group: Any, name: str, kind: type[T], version: int) -> T:
    content = json.loads(group.attrs[name])
    migrate(content, name, version)
    return kind.model_validate(content)


def _write_posterior(parent: Any, posterior: Posterior) -> None:
    draws, stats = parent.create_group("posterior"), parent.create_group("sample_stats")
    for group in (draws, stats):
        for axis, size in zip(_SAMPLE, posterior.draws["beta"].shape, strict=False):
            _write_array(group, axis, (axis,), np.arange(size))
    for name, axis in AXES.items():
        if names := posterior.names[name]:
            _write_array(draws, name, (*_SAMPLE, axis), posterior.draws[name])
            draws.create_variable(axis, (axis,), h5py.string_dtype(), np.array(names, object))
    for name, values in posterior.stats.items():
        _write_array(stats, name, _SAMPLE, values)
    convergence = parent.create_group("convergence")
    _write_array(convergence, "values", ("statistic", "parameter"), posterior.convergence)
    _write_json(draws, "model", posterior.model)
    _write_json(convergence, "diagnostics", posterior.diagnostics)
    _stamp(draws)
    _stamp(convergence)


def _read_posterior(parent: Any, version: int) -> Posterior:
    group, stats, convergence = parent["posterior"], parent["sample_stats"], parent["convergence"]
    _verify(group, version)
    _verify(convergence, version)
    draws = {name: _read_array(group[name]) for name in AXES if name in group.variables}
    none = draws["beta"][:, :, :0]
    return Posterior(
        _read_json(group, "model", Model, version),
        {name: draws.get(name, none) for name in AXES},
        {name: _read_array(stats[name]) for name in stats.variables if name not in _SAMPLE},
        _read_array(convergence["values"]),
        _read_json(convergence, "diagnostics", Diagnostics, version),
    )
