"""What every page provides, and how only its changed parts are rebuilt."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from math import inf
from time import thread_time
from typing import Any

from ..study.spec import Study
from .controls import Controls, Settings
from .panels import Panels
from .question import Question
from .words import source_of

type Part[Subject] = Callable[[Subject, Settings], Panels]


@dataclass(frozen=True)
class Page[Subject]:
    """Its subject is a fit or, before there is one, a study."""

    name: str
    title: str
    controls: Callable[[Subject], Controls]
    parts: Sequence[Part[Subject]]
    question: Callable[[Subject, Settings], Question] | None = None
    """Puts settings into words. It is given only those that a panel depends on."""


@dataclass
class WatchedSettings(Mapping[str, Any]):
    """Settings that remember which of them were read."""

    given: Settings
    read: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Any:
        self.read[key] = self.given[key]
        return self.read[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.given)

    def __len__(self) -> int:
        return len(self.given)


class OpenPage[Subject]:
    """One visitor's copy of a page."""

    def __init__(self, page: Page[Subject], subject: Subject, study: Study) -> None:
        self.page, self.subject, self.study = page, subject, study
        self.controls = page.controls(subject)
        self.panels: Panels = {}
        self.seconds = inf
        """The processor time that the last update took."""
        self._read: dict[Part[Subject], dict[str, Any]] = {}
        self._part_of: dict[str, Part[Subject]] = {}

    def update(self, settings: Settings, unseen: Set[str] = frozenset()) -> Panels:
        """Rebuild the parts that read a setting which has changed; give their panels.

        A part whose panels are all `unseen`, as in a shut drawer, waits until one is wanted.
        """
        changed: Panels = {}
        read, start = {}, thread_time()
        for part in self.page.parts:
            if self._is_due(part, settings, unseen):
                watched = WatchedSettings(settings)
                panels = part(self.subject, watched)
                self._part_of |= dict.fromkeys(panels, part)
                changed |= panels
                read[part] = watched.read
        self.seconds = thread_time() - start
        self._read |= read
        self.panels |= changed
        return changed

    def _is_due(self, part: Part[Subject], settings: Settings, unseen: Set[str]) -> bool:
        if part not in self._read:
            return True
        own = {name for name, maker in self._part_of.items() if maker is part}
        if own and own <= unseen:
            return False
        return any(settings[key] != value for key, value in self._read[part].items())

    def question(self, panel: str) -> Question:
        """What this panel answers: the settings that went into it, and every warning beside it."""
        asked = Question(source_of(self.study))
        if self.page.question:
            asked = self.page.question(self.subject, self._read[self._part_of[panel]])
        asked = replace(asked, **self.panels[panel].about)
        warnings = dict.fromkeys((*self.panels[panel].warnings, *asked.warnings))
        return replace(asked, warnings=tuple(warnings))
