"""Which pages a fit has, and their panels outside the app."""

from collections.abc import Mapping

from ..effects.contrasts import find_pair
from ..effects.other_factors import given_others, other_factors
from ..errors import EffectLensError, unknown
from ..model.stored_fit import StoredFit
from .controls import read_settings
from .covariates import covariate_key
from .dose.page import DOSE
from .evidence.page import EVIDENCE
from .page import OpenPage, Page
from .panels import Panels
from .patient.page import PATIENT
from .population.page import POPULATION
from .trials.page import trials_pages


def pages_of(fit: StoredFit) -> dict[str, Page[StoredFit]]:
    answers = (DOSE,) if fit.study.dose else (PATIENT, POPULATION)
    return {page.name: page for page in (*answers, *trials_pages(fit), EVIDENCE)}


def open_page(fit: StoredFit, page: str, settings: Mapping[str, object]) -> OpenPage[StoredFit]:
    """With its panels built. `settings` may name covariates as the study does."""
    pages = pages_of(fit)
    if page not in pages:
        raise EffectLensError(unknown("page", page, pages))
    opened = OpenPage(pages[page], fit, fit.study)
    named = {
        covariate_key(key) if covariate_key(key) in opened.controls else key: value
        for key, value in settings.items()
    }
    if page == PATIENT.name:
        named = _with_other_factors(fit, named)
    opened.update(read_settings(opened.controls, named))
    return opened


def panels_of(fit: StoredFit, page: str, settings: Mapping[str, object]) -> Panels:
    return open_page(fit, page, settings).panels


def _with_other_factors(fit: StoredFit, settings: dict[str, object]) -> dict[str, object]:
    """In a factorial trial, levels given for the other factors choose two whole combinations."""
    arms = fit.record.arms
    treated, control = (
        str(settings.get(key, arms[arm]))
        for key, arm in zip(("treated", "control"), find_pair(fit), strict=True)
    )
    columns = fit.study.treatment.columns if fit.study.treatment else ()
    if not any(name in settings for name in columns):
        return settings
    pair = find_pair(fit, (treated, control))
    others = other_factors(fit, pair)
    if not others or not settings.keys() >= set(others):
        return settings
    pair = given_others(fit, pair, {name: settings[name] for name in others})
    return {key: x for key, x in settings.items() if key not in others} | {
        "treated": arms[pair[0]],
        "control": arms[pair[1]],
    }
