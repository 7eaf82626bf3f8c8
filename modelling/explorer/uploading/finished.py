"""A fit that was made on the Fit page: what it was made from, and the card that offers it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from htmltools import Tag, tags
from shiny import ui

from ...effects.contrasts import find_pair
from ...effects.dose.checks import dose_misfits
from ...effects.losses import loss_warnings
from ...effects.prior_conflicts import prior_warnings
from ..shelf import Shelved
from .stops import with_code


@dataclass(frozen=True)
class Attempt:
    """What a fit is made from."""

    study_text: str
    upload: int
    """The upload's serial number."""
    file_name: str


@dataclass(frozen=True)
class Finished:
    attempt: Attempt
    shelved: Shelved
    account: tuple[str, ...]
    """What the data was taken to mean."""


def understood_ui(lines: Sequence[str]) -> Tag:
    """What `fit` took the data to mean. It indents the line of each arm."""
    return tags.div(
        tags.h3("What was understood"),
        [
            tags.ul([tags.li(line.strip()) for line in run])
            if are_arms
            else [tags.p(with_code(line)) for line in run]
            for are_arms, run in groupby(lines, lambda line: line.startswith(" "))
        ],
        class_="understood",
    )


def finished_ui(finished: Finished, why_earlier: str) -> Tag:
    """`why_earlier` says what has happened since, if this is no longer the fit that the page describes."""
    fit = finished.shelved.fit
    which = "earlier fit" if why_earlier else "fit"
    verdict = "failed its checks and is not to be trusted" if fit.problems else "passed its checks"
    lost = [] if fit.study.dose else loss_warnings(fit, find_pair(fit))
    later = [note for note in fit.record.notes if note not in finished.account]
    cautions = *prior_warnings(fit), *dose_misfits(fit), *lost, *later
    account = understood_ui(finished.account)
    return tags.div(
        tags.div(tags.h3(f"The {which} {verdict}."), role="status"),
        tags.p(why_earlier, class_="since") if why_earlier else None,
        tags.p(
            f"{fit.study.title} · {fit.study.outcome.name} · from {finished.attempt.file_name}",
            class_="hint",
        ),
        [tags.p(with_code(note), class_="warning") for note in cautions],
        tags.div(
            ui.input_action_button("explore", "Explore the earlier fit")
            if why_earlier
            else ui.input_action_button("explore", "Explore the result", class_="primary"),
            ui.download_button("fit_file", f"Download the {which}"),
            ui.download_button(
                "study_file", f"Download {'its' if why_earlier else 'the'} study file"
            ),
            class_="actions",
        ),
        tags.details(tags.summary("What it was fitted to"), account, class_="fold")
        if why_earlier
        else account,
        class_=f"finished {'earlier' if why_earlier else 'latest'}",
        data_untrusted=bool(fit.problems),
    )
