"""The frame around the pages: choosing a study, its tabs and its banners."""

from collections.abc import Callable, Mapping
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import ui

from ..model.fitted import Fitted
from ..views import words
from ..views.controls import Controls
from ..views.page import OpenPage
from .dose import dose_ui
from .evidence import evidence_ui
from .patient import patient_ui
from .population import population_ui
from .shelf import Shelved
from .widgets import button

_LAYOUTS: dict[str, Callable[[Fitted, Controls], TagList]] = {
    "patient": patient_ui,
    "population": population_ui,
    "dose": dose_ui,
    "evidence": evidence_ui,
}


def shell_ui(shelf: Mapping[str, Shelved], own_pages: TagChild) -> Tag:
    titles = [each.title for each in shelf.values()]
    options = (
        tags.option(
            each.title + f" ({name})" * (titles.count(each.title) > 1),
            value=name,
            data_title=each.title,
        )
        for name, each in shelf.items()
    )
    return tags.html(
        tags.head(
            tags.meta(charset="utf-8"),
            tags.meta(name="viewport", content="width=device-width, initial-scale=1"),
            tags.title("EffectLens"),
            tags.link(rel="icon", href="www/icon.svg"),
            *(tags.link(rel="stylesheet", href=f"www/{name}.css") for name in ("panels", "app")),
            tags.script(type="module", src="www/app.js"),
        ),
        tags.body(
            tags.header(
                tags.h1("EffectLens"),
                tags.div(
                    tags.select(*options, aria_label="Study", data_role="study"), class_="study"
                ),
                tags.nav(aria_label="Pages"),
            ),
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
            tags.footer(
                tags.div(
                    button("Print", "print"),
                    button("Save view", "save"),
                    button("Restore view", "restore"),
                    button("Copy link", "link"),
                    tags.input(
                        type="file",
                        accept=".json",
                        data_role="view",
                        hidden=True,
                        data_shiny_no_bind_input=True,
                    ),
                    tags.span(id="said", role="status"),
                    class_="actions",
                ),
                tags.p(words.NO_DEVICE),
            ),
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


def study_ui(name: str, fit: Fitted, pages: Mapping[str, OpenPage[Any]]) -> Tag:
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
        data_study=name,
        data_title=fit.study.title,
        data_kind="dose" if fit.study.dose else "arms",
    )
