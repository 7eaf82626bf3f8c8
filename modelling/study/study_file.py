"""Reading and writing study files."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..errors import EffectLensError, unknown
from .problems import refusal
from .spec import Study

type GivenStudy = Path | str | Study | Mapping[str, Any]
"""A study file, a bundled study's name, or what such a file holds."""

HARMFUL = (
    "write harmful = true if the event, or a higher value, is to be avoided (death, pain), or "
    "harmful = false if it is wanted (recovery). It decides which arm is called better, so it is never guessed"
)


def read_study(path: Path) -> Study:
    """Read a study file, with its `data` taken relative to the file's folder."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise EffectLensError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise EffectLensError(f"{path} is not a study file: TOML text, saved as UTF-8.") from error
    study = parse_study(text, path.name)
    if study.data is None:
        return study
    return study.model_copy(update={"data": str(path.absolute().parent / study.data)})


def parse_study(text: str, source: str) -> Study:
    """Validate a study file's text; `source` names it in messages."""
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise EffectLensError(f"{source} is not valid TOML: {error}.") from error
    return study_of(content, source)


def study_of(content: Mapping[str, object], source: str) -> Study:
    """Validate a study file's keys and values; `source` names them in messages."""
    try:
        return Study.model_validate(content)
    except ValidationError as error:
        reasons: dict[str, dict[str, None]] = {}
        for detail in error.errors():
            key, reason = _explain(detail)
            reasons.setdefault(key, {})[reason] = None
        problems = [(f"{key}: " if key else "") + "; or ".join(r) for key, r in reasons.items()]
        raise refusal(source, problems) from None


def study_to_toml(study: Study) -> str:
    """Text that `parse_study` reads back as the same study, without the defaults."""
    content = study.model_dump(
        mode="json", exclude={"priors"}, exclude_defaults=True, exclude_none=True
    )
    if study.outcome.kind == "time" and "competing" in study.outcome.model_fields_set:
        content["outcome"]["competing"] = study.outcome.competing  # even an empty list vouches
    # Default priors differ by key and by kind of study, so a changed one is written whole.
    defaults = Study.model_validate(content).priors.model_dump(mode="json")
    priors = study.priors.model_dump(mode="json")
    changed = {key: prior for key, prior in priors.items() if prior != defaults[key]}
    return tomli_w.dumps(content | ({"priors": changed} if changed else {}))


def _explain(detail: ErrorDetails) -> tuple[str, str]:
    path, siblings = _follow(detail["loc"])
    if detail["type"] == "extra_forbidden":
        reason = unknown("key", str(detail["loc"][-1]), siblings)
    elif path[-1:] == ["harmful"]:
        reason = HARMFUL
    elif detail["type"] == "missing":
        reason = "is required"
    elif detail["type"] in ("model_type", "dict_type"):
        reason = "should be a table, such as { key = value }"
    else:
        reason = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return ".".join(path), reason.replace("valid tuple", "list in [brackets]")


def _follow(location: Sequence[int | str]) -> tuple[list[str], list[str]]:
    """The keys as the user typed them, without pydantic's union tags, and the last one's peers."""
    path: list[str] = []
    siblings: list[str] = []
    kind: object = Study
    for step in location:
        options = (kind, *get_args(kind))
        model = next(
            (o for o in options[:2] if isinstance(o, type) and issubclass(o, BaseModel)), None
        )
        origin = getattr(kind, "__origin__", None)
        if origin in (dict, tuple):
            kind = get_args(kind)[origin is dict]
        elif model is not None:
            siblings = list(model.model_fields)
            kind = model.model_fields[step].annotation if step in siblings else None
        else:
            break
        path.append(step if isinstance(step, str) else str(step + 1))
    return path, siblings
