"""A job on the Fit or Score page: its progress, its cancel button and how it ended."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from htmltools import Tag, TagChild, tags
from shiny import Inputs, reactive, ui
from shiny.types import SilentException

from ..live import safe_message
from .workspace import Workspace


@dataclass(frozen=True)
class Status[T]:
    state: Literal["idle", "running", "failed", "done"] = "idle"
    message: str = ""
    fraction: float | None = None
    result: T | None = None


def job_buttons(label: str) -> Tag:
    start = ui.input_action_button("start", label, class_="primary")
    return tags.div(
        start, ui.input_action_button("cancel", "Cancel", disabled=True), class_="actions"
    )


class Job[T]:
    """Starting it again abandons the run before."""

    def __init__(self, workspace: Workspace) -> None:
        self._background = workspace.background()
        self.status = reactive.value(Status[T]())
        # Apart from the status, so that the cancel button is not updated with every step.
        self.is_running = reactive.value(False)

    def follow_buttons(self, input: Inputs) -> None:
        """Bring the cancel button of `job_buttons` to life."""

        @reactive.effect
        def _enable() -> None:
            ui.update_action_button("cancel", disabled=not self.is_running())

        @reactive.effect
        @reactive.event(input.cancel)
        def _cancel() -> None:
            self.cancel("Cancelled.")

    def start(self, label: str, work: Callable[[], Awaitable[T]]) -> None:
        async def run() -> None:
            try:
                status = Status("done", result=await work())
            except Exception as error:
                status = Status("failed", safe_message(error))
            self._set(status)

        self._background.abandon()
        self._set(Status("running", label))
        self._background.start(run)

    def cancel(self, message: str = "") -> None:
        self._background.abandon()
        self._set(Status("idle", message))

    def report(self, step: str, fraction: float) -> None:
        self._set(Status("running", step, fraction))

    def _set(self, status: Status[T]) -> None:
        self.status.set(status)
        self.is_running.set(status.state == "running")

    def result(self) -> T | None:
        return self.status().result

    def finished(self) -> T:
        """The result; until there is one, whatever asks for it waits."""
        if (result := self.result()) is None:
            raise SilentException
        return result

    def status_ui(self) -> TagChild:
        status = self.status()
        if status.state == "running":
            bar = tags.progress(value=status.fraction, max=1, aria_label=status.message)
            return tags.div(tags.span(f"{status.message}…"), bar, class_="running")
        if status.state == "failed":
            return tags.p(status.message, class_="banner danger", role="alert")
        return tags.p(status.message) if status.message else None
