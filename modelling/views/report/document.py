"""One self-contained HTML file, in the order of a paper's results.

It takes the pages' panels by name where they exist. Any that it does not name go in the supplement,
and any other page gets a section of its own.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...files import packaged
from ...model.ladder import INTERACTION
from ...model.stored_fit import StoredFit
from ...study.study_file import study_to_toml
from .. import words
from ..controls import MAX_KEPT, Settings
from ..covariates import covariate_controls, example_settings, value_text
from ..dose.page import DOSE
from ..evidence.page import EVIDENCE, covariate_panels
from ..evidence.verdict import data_notes, doubts
from ..modification import modifiers_found
from ..pages import pages_of, panels_of
from ..panels import Panel, Panels, template
from ..patient.page import PATIENT
from ..population.page import POPULATION
from ..population.spreads import across_patients
from .coefficients import coefficients
from .doses import by_drug, dose_result, studied_doses
from .factors import factor_interactions
from .flow import flow
from .layout import Layout
from .planned import planned
from .primary import arms_result
from .variation import spreads, subgroups

_ONLY_ON_SCREEN = ("asked", "brief", "question", "what_if", "fixed")
_SUPPLEMENT = "S"


def _take(panels: Panels, *names: str) -> list[Panel]:
    """Those that exist, which are then no longer among the panels."""
    return [panels.pop(name) for name in names if name in panels]


def _typical(fit: StoredFit) -> Settings:
    return {key: control.default for key, control in covariate_controls(fit, {}).items()}


def _who_is_typical(fit: StoredFit) -> list[Panel]:
    study, settings = fit.study, _typical(fit)
    facts = [
        (study.covariate_label(name), f"{value_text(fit, settings, name)} {x.unit or ''}".strip())
        for name, x in study.covariates.items()
        if not (study.dose and name in study.dose.moderators)
    ]
    text = "An invented patient, with each number near its mean and each category at its commonest level."
    return [Panel("The typical patient", text=[text], facts=facts)] if facts else []


def _open(fit: StoredFit, page: str) -> Panels:
    settings = {}
    if page == PATIENT.name:
        settings = {**_typical(fit), "kept": dict(list(example_settings(fit).items())[:MAX_KEPT])}
    panels = panels_of(fit, page, settings)
    _take(panels, *_ONLY_ON_SCREEN, *([] if fit.study.patients else ["kept"]))
    return panels


def _about(panels: Panels) -> list[Panel]:
    """Its notes on the data are printed with the patients' flow."""
    return [replace(panel, notes=()) for panel in _take(panels, "context")]


def _patients(fit: StoredFit, evidence: Panels, about: list[Panel]) -> list[Panel]:
    baseline = [
        replace(panel, title="Baseline characteristics and outcomes, by arm", text=())
        for panel in _take(evidence, "table_one")
    ]
    table, *others = flow(fit)
    return [table, *baseline, *others, *about]


def _arms_results(fit: StoredFit, layout: Layout, pages: Mapping[str, Panels]) -> None:
    population, evidence = pages[POPULATION.name], pages[EVIDENCE.name]
    _take(population, "average")
    measures, effect = fit.endpoint().measures, fit.family.words.effect_key
    if INTERACTION in fit.models:  # In the other model these are flat by assumption.
        varying = across_patients(fit, {"model": INTERACTION})
        population |= {key: varying[key] for key in (effect, f"{effect}_by_risk") if key in varying}
    by_risk = (f"{key}_by_risk" for key in (measures.difference.key, effect))
    layout.add(
        "Primary result",
        [arms_result(fit), *factor_interactions(fit), *_take(population, "picture")],
    )
    layout.add("Patients", _patients(fit, evidence, _about(pages[PATIENT.name])))
    layout.add("Coefficients", coefficients(fit))
    layout.add("Subgroups", [*subgroups(fit), *_take(evidence, "modification")])
    layout.add("Heterogeneity", [*spreads(fit), *_take(population, "risks", "quarters", *by_risk)])


def _dose_results(fit: StoredFit, layout: Layout, evidence: Panels) -> dict[str, Panels]:
    """Give each drug's panels that are left."""
    drugs = by_drug(fit)
    result, first = dose_result(drugs), next(iter(drugs.values()))
    _take(first, "between_drugs")  # The others are each set against it.
    for panels in drugs.values():
        _take(panels, "answer", *_ONLY_ON_SCREEN)

    def each(*names: str) -> list[Panel]:
        return [panel for panels in drugs.values() for panel in _take(panels, *names)]

    # These show every drug at once, so the first drug's will do.
    overall = _take(first, "all_drugs", "ranking")
    each("all_drugs", "ranking")
    layout.add("Primary result", [result, *studied_doses(fit), *each("odds_ratios")])
    layout.add("Patients", _patients(fit, evidence, [x for p in drugs.values() for x in _about(p)]))
    own = each("averaged", "table_two", "landmarks")
    taus = list(dict.fromkeys(text for panel in own for text in panel.text if "(τ)" in text))
    own = [replace(x, text=[text for text in x.text if text not in taus]) for x in own]
    layout.add("Each drug", [*own, *overall])
    layout.add("Coefficients", coefficients(fit))
    by_subgroup = each("subgroups", "between_subgroups")
    layout.add("Subgroups", [*_who_is_typical(fit), *by_subgroup] if by_subgroup else [])
    layout.add("Heterogeneity", [Panel(text=taus), *each("trials", "forest")])
    return drugs


def _by_covariate(fit: StoredFit) -> Iterator[Panel]:
    for name in fit.study.covariates:
        yield from covariate_panels(fit, {"covariate": name}).values()


def lay_out(fit: StoredFit) -> Layout:
    layout = Layout(once={*data_notes(fit), *modifiers_found(fit)}, said=set(doubts(fit)))
    titles = {name: page.title for name, page in pages_of(fit).items()}
    pages = {name: _open(fit, name) for name in titles if name != DOSE.name}
    evidence, further = pages[EVIDENCE.name], dict[str, Panels]()
    if fit.study.dose:
        drugs = _dose_results(fit, layout, evidence)
        for panels in pages.values():
            _take(panels, "trials", "forest")  # These have been given drug by drug.
        further = {f"Supplement: {label}": panels for label, panels in drugs.items()}
    else:
        _arms_results(fit, layout, pages)
        further["Supplement: the trial's patients"] = pages.pop(POPULATION.name)
        who = "the typical patient" if fit.study.covariates else "one patient"
        further[f"Supplement: {who}"] = pages.pop(PATIENT.name)
    del pages[EVIDENCE.name]
    for name, panels in pages.items():
        layout.add(titles[name], panels.values())
    layout.add("Named in advance", [planned(fit)])
    verdict = [replace(x, subtitle="", facts=()) for x in _take(evidence, "verdict")]
    checks = ("calibration", "family_checks", "departure", "ladder", "prior_check", "sensitivity")
    layout.add("Checks", [*verdict, *_take(evidence, *checks, "diagnostics")])
    methods = [replace(panel, title="") for panel in _take(evidence, "methods")]
    layout.add("Methods", [*methods, *_take(evidence, "assumptions"), *_who_is_typical(fit)])
    for title, panels in further.items():
        layout.add(title, panels.values(), _SUPPLEMENT)
    _take(evidence, "by_covariate", "effect_by_arm")
    observed = [*_take(evidence, "by_arm"), *_by_covariate(fit)]
    layout.add("Supplement: outcomes by arm and covariate", observed, _SUPPLEMENT)
    layout.add("Supplement: further checks", evidence.values(), _SUPPLEMENT)
    return layout


def report_html(fit: StoredFit) -> str:
    return template("report.html").render(
        fit=fit,
        source=words.source_of(fit.study),
        warnings=[each for each in doubts(fit) if each not in fit.problems],
        sections=lay_out(fit).sections,
        study=study_to_toml(fit.study),
        no_device=words.NO_DEVICE,
        styles=packaged("effectlens.www", "panels.css").read_text(encoding="utf-8"),
        plotly=packaged("plotly", "package_data/plotly.min.js").read_text(encoding="utf-8"),
    )
