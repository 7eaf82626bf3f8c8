"""What every page provides, and how only its changed parts are rebuilt."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from time import thread_time
from typing import Any

from ..study.spec import Study
from .controls import Controls, Settings
from .panels import Panels

type Part[Subject] = Callable[[Subject, Settings], Panels]


@dataclass(frozen=True)
class Page[Subject]:
    """Its subject is a fit or, before there is one, a study."""

    name: str
    title: str
    controls: Callable[[Subject], Controls]
    parts: Sequence[Part[Subject]]


@dataclass
class _Watched(Mapping[str, Any]):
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

    def update(self, settings: Settings) -> Panels:
        """Rebuild the parts that read a setting which has changed; give their panels."""
        changed: Panels = {}
        read, start = {}, thread_time()
        for part in self.page.parts:
            before = self._read.get(part)
            if before is None or any(settings[key] != value for key, value in before.items()):
                watched = _Watched(settings)
                changed |= part(self.subject, watched)
                read[part] = watched.read
        self.seconds = thread_time() - start
        self._read |= read
        self.panels |= changed
        return changed
