"""Which pages a fit has, and their panels outside the app."""

from collections.abc import Mapping

from ..errors import EffectLensError, unknown
from ..model.fitted import Fitted
from .controls import read_settings
from .covariates import covariate_key
from .dose import DOSE
from .evidence import EVIDENCE
from .page import OpenPage, Page
from .panels import Panels
from .patient import PATIENT
from .population import POPULATION


def pages_of(fit: Fitted) -> dict[str, Page[Fitted]]:
    pages = (DOSE, EVIDENCE) if fit.study.dose else (PATIENT, POPULATION, EVIDENCE)
    return {page.name: page for page in pages}


def open_page(fit: Fitted, page: str, settings: Mapping[str, object]) -> OpenPage[Fitted]:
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


def panels_of(fit: Fitted, page: str, settings: Mapping[str, object]) -> Panels:
    return open_page(fit, page, settings).panels
