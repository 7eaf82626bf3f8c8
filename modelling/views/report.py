"""One self-contained HTML file with every figure and table of a fit."""

from ..files import packaged
from ..model.stored_fit import StoredFit
from ..study.study_file import study_to_toml
from . import words
from .controls import MAX_KEPT
from .covariates import example_settings
from .evidence.page import EVIDENCE, covariate_panels
from .pages import pages_of, panels_of
from .panels import Panel, template
from .patient.page import PATIENT

_ONLY_ON_SCREEN = ("brief", "question")


def _panels(fit: StoredFit, page: str) -> list[Panel]:
    settings = {}
    if page == PATIENT.name:
        settings["kept"] = dict(list(example_settings(fit).items())[:MAX_KEPT])
    panels = panels_of(fit, page, settings)
    left_out = _ONLY_ON_SCREEN + ("kept",) * (not fit.study.patients)
    found = [panel for name, panel in panels.items() if name not in left_out]
    if page == EVIDENCE.name and fit.study.covariates:
        at = list(panels).index("ladder" if "ladder" in panels else "check_overall")
        others = list(fit.study.covariates)[1:]
        found[at:at] = [
            p for name in others for p in covariate_panels(fit, {"covariate": name}).values()
        ]
    return found


def report_html(fit: StoredFit) -> str:
    source = words.source_of(fit.study)
    return template("report.html").render(
        fit=fit,
        source=source,
        sections={page.title: _panels(fit, name) for name, page in pages_of(fit).items()},
        study=study_to_toml(fit.study),
        no_device=words.NO_DEVICE,
        styles=packaged("effectlens.www", "panels.css").read_text(encoding="utf-8"),
        plotly=packaged("plotly", "package_data/plotly.min.js").read_text(encoding="utf-8"),
    )
