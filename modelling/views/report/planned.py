"""What the study file fixed before the fit, and what was left to the data."""

from collections.abc import Iterator

from ...model.stored_fit import StoredFit
from .. import words
from ..comparison import model_phrases
from ..evidence.model_checks import model_name
from ..panels import Panel
from .primary import against, comparisons


def _labels(fit: StoredFit, names: list[str] | tuple[str, ...]) -> str:
    return words.listed(map(fit.study.covariate_label, names)) if names else "none"


def _facts(fit: StoredFit) -> Iterator[tuple[str, str]]:
    study = fit.study
    yield "Adjustment, as listed in the study file", _labels(fit, list(study.covariates))
    if study.dose:
        yield "Moderators, as listed in the study file", _labels(fit, study.dose.moderators)
        how = "chosen from the data" if study.dose.knots == "auto" else "not chosen from the data"
        yield f"The kind of curve, {how}", model_name(fit, fit.record.default_model)
        yield "Exploratory", "each drug's most studied dose, effective doses, peaks and any ranking"
        return
    first, *others = map(against, comparisons(fit))
    yield "The main comparison", first
    if others:
        yield "Further comparisons, with no allowance for their number", "; ".join(others)
    if not study.covariates:
        return
    named = study.models.modifiers
    yield "Effect modifiers named in advance", _labels(fit, named)
    unnamed = [name for name in study.covariates if name not in named]
    yield "Not named in advance, so their subgroups are exploratory", _labels(fit, unnamed)
    how = "set in the study file" if study.models.default else "chosen from the data"
    yield f"The model behind the averages, {how}", model_phrases(fit)[fit.record.default_model]


def planned(fit: StoredFit) -> Panel:
    return Panel(
        facts=list(_facts(fit)),
        notes=[
            "This is what the study file says. Only a dated protocol or registration can show that "
            "it was written, with its outcome and any time or level, before the data was seen."
        ],
    )
