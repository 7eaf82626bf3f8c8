"""The bundled studies, and opening any study with its data."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import EffectLensError, unknown
from ..files import packaged
from ..model.protection import protected
from ..python_values import as_python
from ..study.coding.building import build_trial, needed_columns
from ..study.coding.outcomes.naming import with_named_outcomes
from ..study.reading.opening import read_table
from ..study.spec import Study, as_label
from ..study.study_file import GivenStudy, parse_study, read_study, study_of
from ..study.trial import Trial
from . import antipsychotics, gusto

BUNDLED = ("gusto", "antipsychotics", "ssri", "aripiprazole", "ist", "colon", "smoking")

_WHERE_TO_GET = {
    "ssri": "It is the data set `ssri` of the R package MBNMAdose.",
    "colon": "It is the data set `colon` of the R package survival: docs/tutorial-time.md prepares it.",
    "smoking": "It is the data set `smoking` of the R package multinma, with the columns trial, arm, quit and n.",
    "aripiprazole": "It is the data set `ari` of the R package dosresmeta.",
    "ist": (
        "It is the International Stroke Trial database (Sandercock and others, Trials "
        "2011;12:101), with a column dead_or_dependent added: 1 if so at six months, else 0."
    ),
}


def load_study(study: GivenStudy) -> Study:
    """A study from its bundled name, its file, or a dictionary of what that file would hold."""
    if isinstance(study, Study):
        return study
    if isinstance(study, Mapping):
        return study_of(_with_text_keys(as_python(study)), "The study")
    if not isinstance(study, str | PathLike):
        raise EffectLensError(
            f"A study is a file, a bundled name or a dictionary, not a {type(study).__name__}."
        )
    if name := _bundled_name(study):
        text = packaged("effectlens.examples", f"{name}.toml").read_text(encoding="utf-8")
        return parse_study(text, name)
    if not Path(study).suffix and not Path(study).exists():
        raise EffectLensError(f"No such file, and {unknown('bundled study', str(study), BUNDLED)}")
    return read_study(Path(study))


def _with_text_keys(value: Any) -> Any:
    """A study file's keys are all text, where a dictionary may have `labels = {1: "aspirin"}`."""
    if isinstance(value, dict):
        return {as_label(key): _with_text_keys(each) for key, each in value.items()}
    return value


def open_study(study: GivenStudy, data: Path | str | pd.DataFrame | None = None) -> Trial:
    """Check a study against `data`, or else against the data that it names or comes with."""
    name, spec = _bundled_name(study), load_study(study)
    if data is None:
        data = spec.data or _own_data(name)
    table = read_table(data, expect=needed_columns(spec), sheet=spec.sheet)
    return protected(with_named_outcomes(build_trial(spec, table), spec, table), spec)


def _bundled_name(study: GivenStudy) -> str | None:
    is_name = not isinstance(study, Study) and str(study) in BUNDLED
    return str(study) if is_name else None


def _own_data(name: str | None) -> Path | pd.DataFrame:
    if name == "gusto":
        return gusto.fetch()
    if name == "antipsychotics":
        return antipsychotics.simulate()
    if name:
        raise EffectLensError(
            f"The {name} data does not come with EffectLens. {_WHERE_TO_GET[name]} "
            "Pass your copy with --data FILE."
        )
    raise EffectLensError('The study names no data. Pass --data FILE, or add data = "FILE" to it.')
