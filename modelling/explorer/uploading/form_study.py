"""The study file that the Fit page's form describes."""

import re
from typing import Any

import tomli_w

from ...errors import EffectLensError, unknown
from ...study.names import match
from .choices import Choices, has_field
from .fields import ANSWERS, LABELS
from .preview import Preview

_ANSWERS = {"": None, "true": True, "false": False}


def study_text(choices: Choices, preview: Preview) -> str:
    """The form as TOML, or an error that says what is still to be chosen."""
    column, plain = choices.columns, choices.plain
    if not column["outcome"] or not (column["treatment"] or column["dose"]):
        raise EffectLensError("Choose the outcome, and the treatment arm or the dose.")
    for name, kept in choices.where.items():
        if not kept:
            raise EffectLensError(f"Tick the values of {name} to keep.")
    chosen = {
        name: covariate
        for name, covariate in choices.covariates.items()
        if name not in column.values() and covariate["kind"]
    }
    moderators = [name for name, each in chosen.items() if each["kind"] == "moderator"]
    study: dict[str, Any] = {
        "title": plain["title"],
        "sheet": preview.sheet,
        "id": False if plain["no_id"] else column["id"],
        "one_trial": bool(plain["one_trial"]) or None,
        "as_written": bool(plain["as_written"]) or None,
        "where": choices.where or None,
        "outcome": _outcome(choices, preview),
        "covariates": {name: _covariate(each) for name, each in chosen.items()},
    }
    if column["treatment"]:
        study["treatment"] = _treatment(choices, preview)
    spread = (plain["between_trials"] or None) if column["groups"] else None
    if column["groups"]:
        study["groups"] = {
            "column": column["groups"],
            "split_by": column["split_by"],
            "intercepts": plain["intercepts"] or None,
            "between_trials": None if column["dose"] else spread,
        }
    if column["dose"]:
        study["dose"] = {
            "column": column["dose"],
            "unit": plain["unit"].strip() or None,
            "equivalents": _equivalents(plain["equivalents"]) or None,
            "common_scale": _ANSWERS.get(plain["common_scale"]),
            "pool_drugs": bool(plain["pool_drugs"]) or None,
            "between_trials": spread,
            "moderators": moderators or None,
        }
    elif moderators:
        raise EffectLensError(
            "Only a study with a dose has dose curves. Choose the dose, or Category."
        )
    elif modifiers := [name for name, each in chosen.items() if each["modifiers"]]:
        study["models"] = {"modifiers": modifiers}
    return tomli_w.dumps(_without_blanks(study))


def _outcome(choices: Choices, preview: Preview) -> dict[str, Any]:
    column, plain, kind = choices.columns, choices.plain, choices.kind

    def shown(name: str, value: Any) -> Any:
        return value if has_field(kind, name) else None

    has_event = has_field(kind, "event") and not column["total"]
    _check_outcome(choices, preview, has_event=has_event)
    competing = [level for level in choices.competing if level != choices.levels["event"]]
    at = plain["at"].strip() if column["time"] or kind == "ordinal" else ""
    return {
        "column": column["outcome"],
        "kind": kind if kind != "binary" or plain["binary"] else None,
        **{role: column[role] for role in ("total", "time", "se", "sd", "frequency")},
        "event": choices.levels["event"] if has_event else None,
        "competing": shown("competing", competing if competing or plain["censoring"] else None),
        "time_unit": (plain["time_unit"].strip() or None) if column["time"] else None,
        "at": at or None,
        "unit": shown("outcome_unit", plain["outcome_unit"].strip() or None),
        "levels": shown("levels", _without_codes(choices.order, plain["missing"])),
        "missing": shown("missing", _codes(plain["missing"])),
        "percent": shown("percent", _ANSWERS.get(plain["percent"]) if column["total"] else None),
        "blank": shown("blank", plain["blank"].strip() or None),
        "label": plain["label"].strip() or None,
        "harmful": plain["harmful"] == "true",
    }


def _check_outcome(choices: Choices, preview: Preview, *, has_event: bool) -> None:
    """Say what is still to be chosen about the outcome."""
    name, plain = choices.columns["outcome"] or "", choices.plain
    if (has_event or choices.kind == "ordinal") and name not in preview.codes:
        raise EffectLensError(
            "That outcome has too many values for its kind. For a number such as blood pressure, "
            f"use “{LABELS['outcome_kind']}: {ANSWERS['outcome_kind']['continuous']}”. For the time "
            "to an event, the outcome is the column that says how follow-up ended."
        )
    if has_event and choices.levels["event"] is None:
        raise EffectLensError("Choose the value that is the event.")
    if choices.kind == "time" and not choices.columns["time"]:
        raise EffectLensError("Choose the column of follow-up time.")
    if choices.kind == "ordinal" and preview.codes[name] and not plain["missing"].strip():
        raise EffectLensError(
            f"In {name}, {' and '.join(preview.codes[name])} may mean no value. If so, use "
            f"“{LABELS['missing']}: {'; '.join(preview.codes[name])}”; if not, type “none” there."
        )
    if not plain["harmful"]:
        subject = "the event" if has_field(choices.kind, "event") else "a higher value"
        raise EffectLensError(f"Say whether {subject} is a harm or is wanted. It is never guessed.")


def _codes(typed: str) -> list[str] | None:
    """The codes for no value. "none" gives an empty list, which says that every value is real."""
    codes = [code.strip() for code in typed.split(";") if code.strip()]
    return [] if [code.lower() for code in codes] == ["none"] else codes or None


def _without_codes(order: tuple[str, ...], typed: str) -> list[str] | None:
    return [level for level in order if not match(level, _codes(typed) or ())] or None


def _treatment(choices: Choices, preview: Preview) -> dict[str, Any]:
    column, control = choices.columns, choices.levels["reference"]
    treated = None if column["dose"] else choices.levels["treated"]
    if column["treatment"] in preview.levels and not control and not column["dose"]:
        raise EffectLensError("Choose the control arm.")
    if treated and treated == control:
        raise EffectLensError(f"“{LABELS['treated']}” must differ from “{LABELS['reference']}”.")
    compare = [treated, control] if treated else None
    names = _arm_names(choices.plain["labels"], preview.levels.get(column["treatment"] or "", ()))
    own = {"reference": control, "labels": names or None}
    if not column["factor"]:
        return {"column": column["treatment"], "compare": compare} | own
    if column["factor"] == column["treatment"]:
        raise EffectLensError(f"“{LABELS['factor']}” must differ from “{LABELS['treatment']}”.")
    if column["factor"] in preview.levels and not choices.levels["factor_reference"]:
        raise EffectLensError("Choose the second factor's control level.")
    second = {"reference": choices.levels["factor_reference"]}
    factors = {column["treatment"]: own, column["factor"]: second}
    return {"columns": list(factors), "compare": compare, "factors": factors}


def _arm_names(typed: str, arms: tuple[str, ...]) -> dict[str, str]:
    """A comma divides them too, where another "code =" follows it."""
    parts = re.split(r";|,(?=[^,;=]*=)", typed)
    pairs = [[side.strip() for side in part.split("=", 1)] for part in parts if part.strip()]
    field = f"“{LABELS['labels']}”"
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise EffectLensError(f"{field} takes the form: 0 = Placebo; 1 = Aspirin")
    for code, _ in pairs:
        if arms and not match(code, arms):
            raise EffectLensError(f"{field}: {unknown('arm', code, arms)}")
    if len({name.casefold() for _, name in pairs}) < len(pairs):
        raise EffectLensError(f"{field} must differ from each other.")
    return {pair[0]: pair[1] for pair in pairs}


def _covariate(chosen: dict[str, Any]) -> dict[str, Any]:
    kind = chosen["kind"]
    is_number = kind in ("linear", "smooth")
    return {
        "kind": "category" if kind == "moderator" else kind,
        "levels": _without_codes(chosen["order"], chosen["missing"]) if kind == "ordinal" else None,
        "missing": _codes(chosen["missing"]),
        "blank": chosen["blank"].strip() or None,
        "transform": (chosen["transform"] or None) if is_number else None,
        "baseline": bool(chosen["baseline"]) or None,
    }


def _equivalents(typed: str) -> dict[str, float]:
    try:
        pairs = (part.rsplit("=", 1) for part in typed.split(";") if part.strip())
        return {drug.strip(): float(factor) for drug, factor in pairs}
    except ValueError:
        raise EffectLensError("Write dose equivalents like: drug a = 2.5; drug b = 0.4") from None


def _without_blanks(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_blanks(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if value is not None
    }
