"""The frame around the pages: choosing a study, its tabs and its banners."""

from collections.abc import Callable, Mapping
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import ui

from ..files import packaged
from ..model.stored_fit import StoredFit
from ..views import words
from ..views.controls import Controls
from ..views.page import OpenPage
from .pages.dose import dose_ui
from .pages.evidence import evidence_ui
from .pages.patient import patient_ui
from .pages.population import population_ui
from .pages.trials import trials_ui
from .shelf import OWN_FIT, Shelved
from .widgets import button

_STYLES = ("panels", "app", "shell", "dose", "trials", "score", "fit")
_QUESTIONS = {False: "How much does this patient gain?", True: "How does it change with dose?"}
_LONGEST_NAME = 60
_LAYOUTS: dict[str, Callable[[StoredFit, Controls], TagList]] = {
    "patient": patient_ui,
    "population": population_ui,
    "dose": dose_ui,
    "trials": trials_ui,
    "evidence": evidence_ui,
}


def _labels(shelf: Mapping[str, Shelved]) -> dict[str, str]:
    """Each study's title, with its name as well where two share a title."""
    titles = [each.title for each in shelf.values()]
    return {
        name: each.title if titles.count(each.title) == 1 else f"{each.title} ({name})"
        for name, each in shelf.items()
    }


def _study_options(shelf: Mapping[str, Shelved]) -> list[Tag]:
    """Under the question that each answers, where they do not all answer the same one."""
    by_question: dict[str, list[Tag]] = {}
    for name, label in _labels(shelf).items():
        option = tags.option(label, value=name, data_title=shelf[name].title)
        by_question.setdefault(_QUESTIONS[shelf[name].is_of_doses], []).append(option)
    if len(by_question) == 1:
        return next(iter(by_question.values()))
    return [tags.optgroup(options, label=question) for question, options in by_question.items()]


def _header(shelf: Mapping[str, Shelved]) -> Tag:
    studies = tags.select(
        tags.option("Choose a study", value="", selected=True, disabled=True, hidden=True),
        _study_options(shelf),
        aria_label="Study",
        data_role="study",
        autocomplete="off",
    )
    view_file = tags.input(
        type="file", accept=".json", data_role="view", hidden=True, data_shiny_no_bind_input=True
    )
    return tags.header(
        tags.h1("EffectLens"),
        tags.div(studies, class_="study"),
        tags.nav(aria_label="Pages"),
        tags.div(
            button("Save view", "save", title="Save every setting and kept patient as a file"),
            button("Restore view", "restore", title="Open a file that “Save view” made"),
            button("Copy link", "link", title="A link to this study and page, with no patient"),
            view_file,
            class_="view-tools",
        ),
    )


def shell_ui(shelf: Mapping[str, Shelved], own_pages: TagChild) -> Tag:
    scripts = sorted(packaged("effectlens.www", "app.js").parent.glob("*.js"))
    return tags.html(
        tags.head(
            tags.meta(charset="utf-8"),
            tags.meta(name="viewport", content="width=device-width, initial-scale=1"),
            tags.title("EffectLens"),
            tags.link(rel="icon", href="www/icon.svg"),
            *(tags.link(rel="stylesheet", href=f"www/{name}.css") for name in _STYLES),
            tags.script(type="module", src="www/app.js"),
            *(tags.link(rel="modulepreload", href=f"www/{path.name}") for path in scripts),
            tags.link(rel="modulepreload", href="plotly.min.js", fetchpriority="low"),
        ),
        tags.body(
            _header(shelf),
            tags.main(
                tags.p(
                    "The connection was lost, so nothing here follows the controls. "
                    "Use “Save view” to keep your settings, then reload the page.",
                    class_="banner danger",
                    id="offline",
                    role="alert",
                    hidden=True,
                ),
                ui.output_ui("study"),
                own_pages,
            ),
            tags.footer(tags.p(words.NO_DEVICE), tags.p(id="said", role="status")),
        ),
        lang="en",
    )


def tab(name: str, title: str, *content: TagChild) -> Tag:
    return tags.section(*content, data_page=name, aria_label=title, hidden=True)


def form(key: str, *content: TagChild) -> Tag:
    """Controls and slots that the server keeps in step."""
    return tags.form(
        tags.p(class_="banner danger problem", role="alert", hidden=True),
        *content,
        data_form=key,
        novalidate=True,
        autocomplete="off",
    )


def absent_ui(name: str, shelf: Mapping[str, Shelved], uploads: bool, problem: str = "") -> Tag:
    """In place of a study that is not here, or that a `problem` kept from being opened."""
    if problem:
        heading, lines = "That study could not be opened", [problem]
    elif name == OWN_FIT:
        heading = "That fit is not here"
        lines = [
            "This address is for a fit that someone made from their own data. Such a fit is private "
            "to the tab that made it, and is deleted soon after that tab is closed.",
            "If you have its fit file, open it on the Fit page." if uploads else "",
        ]
    else:
        heading = "That study is not here"
        lines = [f"The link asks for “{name[:_LONGEST_NAME]}”, which this site does not have."]
    others = [
        button(label, "study", value=key) for key, label in _labels(shelf).items() if key != name
    ]
    notice = tags.div(
        tags.div(tags.h2(heading), [tags.p(line) for line in lines if line], role="alert"),
        [tags.h3("Choose another study"), others] if others else None,
        class_="panel narrow absent",
    )
    return tags.div(tab("absent", "Studies", notice), data_study=name)


def _own_fit_note() -> Tag:
    return tags.p(
        "This fit is yours, and private to this tab. ",
        ui.download_link("own_fit_file", "Save its file"),
        " to keep or share it.",
        class_="note credit own-fit",
    )


def study_ui(name: str, fit: StoredFit, pages: Mapping[str, OpenPage[Any]]) -> Tag:
    simulated = "Simulated data: no number on these pages describes real patients."
    untrusted = f"This fit failed its checks and is not to be trusted: {'; '.join(fit.problems)}."
    return tags.div(
        tags.h2(words.source_of(fit.study), class_="print-only"),
        tags.p(simulated, class_="banner") if fit.study.simulated else None,
        tags.p(untrusted, class_="banner danger") if fit.problems else None,
        *(
            tab(
                each.page.name,
                each.page.title,
                form(key, _LAYOUTS[each.page.name](fit, each.controls)),
            )
            for key, each in pages.items()
        ),
        tags.p(fit.study.credit, class_="note credit") if fit.study.credit else None,
        _own_fit_note() if name == OWN_FIT else None,
        data_study=name,
        data_title=fit.study.title,
        data_kind="dose" if fit.study.dose else "arms",
    )
