"""The study file that the Fit page's form describes."""

from typing import Any

import tomli_w

from ...errors import EffectLensError
from .choices import Choices
from .fields import LABELS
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
        "where": choices.where or None,
        "outcome": _outcome(choices, preview),
        "covariates": {name: _covariate(each) for name, each in chosen.items()},
    }
    if column["treatment"]:
        study["treatment"] = _treatment(choices, preview)
    if column["dose"]:
        if column["groups"]:
            study["groups"] = {"column": column["groups"], "split_by": column["split_by"]}
        study["dose"] = {
            "column": column["dose"],
            "unit": plain["unit"].strip() or None,
            "equivalents": _equivalents(plain["equivalents"]) or None,
            "common_scale": _ANSWERS.get(plain["common_scale"]),
            "pool_drugs": bool(plain["pool_drugs"]) or None,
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
    column, plain = choices.columns, choices.plain
    if not column["total"] and column["outcome"] not in preview.levels:
        raise EffectLensError(
            "That outcome has too many values: it must have two, or be a count of events."
        )
    if not column["total"] and choices.levels["event"] is None:
        raise EffectLensError("Choose the value that is the event.")
    if not plain["harmful"]:
        raise EffectLensError("Say whether the event is a harm or is wanted. It is never guessed.")
    return {
        "column": column["outcome"],
        "kind": "binary" if plain["binary"] else None,
        "total": column["total"],
        "event": None if column["total"] else choices.levels["event"],
        "frequency": column["frequency"],
        "percent": _ANSWERS.get(plain["percent"]) if column["total"] else None,
        "blank": plain["blank"].strip() or None,
        "label": plain["label"].strip() or None,
        "harmful": plain["harmful"] == "true",
    }


def _treatment(choices: Choices, preview: Preview) -> dict[str, Any]:
    column, control = choices.columns, choices.levels["reference"]
    treated = None if column["dose"] else choices.levels["treated"]
    if column["treatment"] in preview.levels and not control and not column["dose"]:
        raise EffectLensError("Choose the control arm.")
    if treated and treated == control:
        raise EffectLensError(f"“{LABELS['treated']}” must differ from “{LABELS['reference']}”.")
    compare = [treated, control] if treated else None
    return {"column": column["treatment"], "reference": control, "compare": compare}


def _covariate(chosen: dict[str, Any]) -> dict[str, Any]:
    kind = chosen["kind"]
    codes = [code.strip() for code in chosen["missing"].split(";") if code.strip()]
    levels = [level for level in chosen["order"] if level not in codes or codes == ["none"]]
    is_number = kind in ("linear", "smooth")
    return {
        "kind": "category" if kind == "moderator" else kind,
        "levels": (levels or None) if kind == "ordinal" else None,
        "missing": [] if [code.lower() for code in codes] == ["none"] else codes or None,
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
