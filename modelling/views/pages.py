"""Which pages a fit has, and their panels outside the app."""

from collections.abc import Mapping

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


def pages_of(fit: StoredFit) -> dict[str, Page[StoredFit]]:
    pages = (DOSE, EVIDENCE) if fit.study.dose else (PATIENT, POPULATION, EVIDENCE)
    return {page.name: page for page in pages}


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
    opened.update(read_settings(opened.controls, named))
    return opened


def panels_of(fit: StoredFit, page: str, settings: Mapping[str, object]) -> Panels:
    return open_page(fit, page, settings).panels
