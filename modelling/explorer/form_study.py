"""The study file that the Fit page's form describes."""

from typing import Any

import tomli_w

from ..errors import EffectLensError
from .assignment import FILTERS, NO_ID, ROLES, Read, chosen_column, chosen_levels
from .inputs import chosen_option
from .preview import Preview

_ANSWERS = {"": None, "true": True, "false": False}


def study_text(read: Read, preview: Preview) -> str:
    """The form as TOML, or an error that says what is still to be chosen."""
    column = {role: chosen_column(read, preview, role) for role in ROLES}
    if not column["outcome"] or not (column["treatment"] or column["dose"]):
        raise EffectLensError("Choose the outcome, and the treatment arm or the dose.")
    chosen = {
        name: position
        for position, name in enumerate(preview.head[0])
        if name not in column.values() and read(f"kind{position}")
    }
    moderators = [name for name, n in chosen.items() if read(f"kind{n}") == "moderator"]
    study: dict[str, Any] = {
        "title": read("title"),
        "id": False if read("id") == NO_ID else column["id"],
        "one_trial": bool(read("one_trial")) or None,
        "where": _where(read, preview) or None,
        "outcome": _outcome(read, preview, column),
        "covariates": {name: _covariate(read, preview, n) for name, n in chosen.items()},
    }
    if column["treatment"]:
        study["treatment"] = _treatment(read, preview, column)
    if column["dose"]:
        if column["groups"]:
            study["groups"] = {"column": column["groups"], "split_by": column["split_by"]}
        study["dose"] = {
            "column": column["dose"],
            "unit": read("unit").strip() or None,
            "equivalents": _equivalents(read("equivalents")) or None,
            "common_scale": _ANSWERS.get(read("common_scale")),
            "pool_drugs": bool(read("pool_drugs")) or None,
            "moderators": moderators or None,
        }
    elif moderators:
        raise EffectLensError(
            "Only a study with a dose has dose curves. Choose the dose, or Category."
        )
    elif modifiers := [name for name, n in chosen.items() if read(f"modifiers{n}")]:
        study["models"] = {"modifiers": modifiers}
    return tomli_w.dumps(_without_blanks(study))


def _where(read: Read, preview: Preview) -> dict[str, list[str]]:
    where = {}
    for field in FILTERS:
        if (column := chosen_option(read(field), preview.filterable)) is None:
            break
        ticked = (chosen_option(x, preview.levels[column]) for x in read(f"{field}_values") or ())
        where[column] = [level for level in ticked if level is not None]
        if not where[column]:
            raise EffectLensError(f"Tick the values of {column} to keep.")
    return where


def _outcome(read: Read, preview: Preview, column: dict[str, str | None]) -> dict[str, Any]:
    levels = chosen_levels(read, preview, "outcome")
    if not column["total"] and not levels:
        raise EffectLensError(
            "That outcome has too many values: it must have two, or be a count of events."
        )
    if not read("harmful"):
        raise EffectLensError("Say whether the event is a harm or is wanted. It is never guessed.")
    return {
        "column": column["outcome"],
        "kind": "binary" if read("binary") else None,
        "total": column["total"],
        "event": None if column["total"] else chosen_option(read("event"), levels),
        "frequency": column["frequency"],
        "percent": _ANSWERS.get(read("percent")) if column["total"] else None,
        "blank": read("blank").strip() or None,
        "label": read("label").strip() or None,
        "harmful": read("harmful") == "true",
    }


def _treatment(read: Read, preview: Preview, column: dict[str, str | None]) -> dict[str, Any]:
    levels = chosen_levels(read, preview, "treatment")
    control = chosen_option(read("reference"), levels)
    treated = None if column["dose"] else chosen_option(read("treated"), levels)
    if levels and not control and not column["dose"]:
        raise EffectLensError("Choose the control arm.")
    compare = [treated, control] if treated else None
    return {"column": column["treatment"], "reference": control, "compare": compare}


def _covariate(read: Read, preview: Preview, position: int) -> dict[str, Any]:
    kind = read(f"kind{position}")
    codes = [code.strip() for code in read(f"missing{position}").split(";") if code.strip()]
    is_number = kind in ("linear", "smooth")
    return {
        "kind": "category" if kind == "moderator" else kind,
        "levels": preview.levels.get(preview.head[0][position]) if kind == "ordinal" else None,
        "missing": [] if [code.lower() for code in codes] == ["none"] else codes or None,
        "blank": read(f"blank{position}").strip() or None,
        "transform": (read(f"transform{position}") or None) if is_number else None,
        "baseline": bool(read(f"baseline{position}")) or None,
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
