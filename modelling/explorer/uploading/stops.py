"""Refusals on the Fit page. They are written for a study file, so here they take the form's words."""

import re
import tomllib
from typing import Any

from htmltools import Tag, TagChild, tags

from ...study.spec import as_label
from .fields import ANSWERS, BY_HAND, COVARIATE_OPTIONS, FOLDS, LABELS

_TABLES = {"[groups]": "groups", "[dose]": "dose", "[treatment]": "treatment"}
_PLACE = (
    r" (under \[\w+\]|in its entry under \[covariates\]|beside `column = [^`]+`"
    r"|at the top( of the study file)?|to the study file)"
)
_QUOTED_LINE = re.compile(rf"`(?P<line>[^`]+)`(?P<place>{_PLACE})?")
_REWORDINGS = {
    r"\b([Aa]dd|[Pp]ut|[Ww]rite|give it)(, say,)?( in its entry under \[covariates\])? (?=“)": "use ",
    r"(?<=\. )use ": "Use ",
    r"[Rr]emove it from \[covariates\]": "Set it to “Leave out”",
    r"\[covariates\]": "the covariates",
    r"^treatment\.columns:": f"“{LABELS['factor']}”:",
    r"^The study file:": "The form:",
}


def stop_ui(message: str, *, has_form: bool, is_alert: bool = True) -> Tag:
    """A refusal and its problems; if the form is in use, with the fields that settle each."""
    heading, *problems = (_problem(text, has_form) for text in message.split("\n  - "))
    return tags.div(
        heading,
        tags.ul(*map(tags.li, problems)) if problems else None,
        class_="banner danger stop" if is_alert else "banner stop",
        role="alert" if is_alert else "status",
    )


def with_code(text: str) -> list[TagChild]:
    """A message, with what it has in backticks set as code."""
    parts = re.split(r"`([^`]+)`", text)
    return [tags.code(part) if i % 2 else part for i, part in enumerate(parts)]


def _problem(text: str, has_form: bool) -> list[TagChild]:
    text, places = in_form_words(text) if has_form else (text, [])
    return [
        *with_code(text),
        tags.strong(f"On this page: {'; '.join(places)}.") if places else None,
    ]


def in_form_words(problem: str) -> tuple[str, list[str]]:
    """The problem with fields in place of study file keys, and where those fields are."""
    places: list[str] = []

    def reworded(quoted: re.Match[str]) -> str:
        key, value = _setting(quoted["line"])
        if key == "column":
            key = next((role for table, role in _TABLES.items() if table in quoted[0]), key)
        else:
            key, value = _outcome_field(key, value, problem)
        if isinstance(value, dict) and "kind" in value:  # a covariate's whole entry
            places.append(f"“{key}”, under Covariates")
            parts = [_choice(key, ANSWERS["kind"].get(value.pop("kind")))]
            return " with ".join(parts + [_field(*option) for option in value.items()])
        if key == "kind" and value in ANSWERS["kind"]:
            return f"“{ANSWERS['kind'][value]}”"
        if key not in LABELS or (key == "levels" and "[treatment]" in quoted[0]):
            places.append(f"“{BY_HAND}”, under Study file")
            return quoted[0]
        folds = [fold for fold, held in FOLDS.items() if key in held]
        if key == "blank" and "[covariates]" in problem:
            folds = [COVARIATE_OPTIONS]
        elif key == "missing" and "[covariates]" not in problem:
            folds = []
        places.append(", under ".join([f"“{LABELS[key]}”", *folds[:1]]))
        return _field(key, value)

    text = _QUOTED_LINE.sub(reworded, re.sub(r'(?<=set )kind = "\w+"', r"`\g<0>`", problem))
    for pattern, words in _REWORDINGS.items():
        text = re.sub(pattern, words, text)
    return re.sub(r"^[a-z_]+(\.[^:]+)?(?=: )", _field_at, text), list(dict.fromkeys(places))


def _outcome_field(key: str, value: Any, problem: str) -> tuple[str, Any]:
    """The form's own field and answer, for lines under [outcome] that it words otherwise."""
    if (key, value) == ("kind", "binary") and "ignoring how long" in problem:
        return "binary", True
    if key == "kind" and str(value) in ANSWERS["outcome_kind"]:
        return "outcome_kind", value
    if (key, value) == ("competing", []):
        return "censoring", True
    return key, value


def _setting(line: str) -> tuple[str, Any]:
    """The key and value of a line of a study file; no value if it is only a key."""
    try:
        return next(iter(tomllib.loads(line).items()))
    except tomllib.TOMLDecodeError, StopIteration:
        return line.partition(" ")[0], None


def _field(key: str, value: object) -> str:
    """A field with the answer that stands for this value. A ticked box needs none."""
    if value is None or (value is True and key not in ANSWERS):
        return _choice(LABELS.get(key, key), None)
    typed = _typed(value)
    return _choice(LABELS.get(key, key), ANSWERS.get(key, {}).get(typed, typed))


def _choice(label: str, answer: str | None) -> str:
    return f"“{label}: {answer}”" if answer else f"“{label}”"


def _typed(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name} = {_typed(each)}" for name, each in value.items())
    if isinstance(value, list):
        return "; ".join(map(_typed, value)) or "none"
    return str(as_label(value))


def _field_at(path: re.Match[str]) -> str:
    """A key's path, such as dose.equivalents.aspirin, as the field that it comes from."""
    steps = path[0].split(".")
    for n in reversed(range(len(steps))):
        if steps[n] in LABELS:
            return ", ".join([f"“{LABELS[steps[n]]}”", *steps[n + 1 :]])
    return ", ".join(steps[1:]) if steps[0] == "covariates" and steps[1:] else path[0]
