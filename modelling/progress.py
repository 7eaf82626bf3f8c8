"""Progress on stderr: a bar in a terminal, and plain lines elsewhere, which the app can read."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate
from time import monotonic

type Progress = Callable[[str, float], None]
"""Told the name of the step under way, and the fraction of the job that is done."""

_LINE = re.compile(r"(.+): ([0-9]+)% done(, about [0-9]+ \w+ left)?")
_LINES = 20
_SECONDS_BEFORE_GUESSING = 3


def as_one_bar(progress: Progress, plan: Mapping[str, float]) -> Progress:
    """Turn each step's own fraction into the whole job's. `plan` has the steps' lengths, in order."""
    starts, total = (
        dict(zip(plan, accumulate(plan.values(), initial=0.0), strict=False)),
        sum(plan.values()),
    )
    reached = 0.0

    def tell(step: str, fraction: float) -> None:
        nonlocal reached
        if step in plan:
            reached = max(reached, (starts[step] + fraction * plan[step]) / total)
        progress(step, reached)

    return tell


def read_progress(line: str) -> tuple[str, float] | None:
    """The step, with the time left if that is known, and the fraction done."""
    found = _LINE.fullmatch(line)
    return (found[1] + (found[3] or ""), int(found[2]) / 100) if found else None


class _Clock:
    """It starts with the first real progress, so that reading and compiling do not count as slowness."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None

    def time_left(self, fraction: float) -> str:
        if self._first is None or fraction < self._first[1]:
            self._first = (monotonic(), fraction) if fraction else None
            return ""
        seconds, done = monotonic() - self._first[0], fraction - self._first[1]
        if seconds < _SECONDS_BEFORE_GUESSING or done < 0.02 or fraction > 0.999:
            return ""
        left = seconds * (1 - fraction) / done
        return (
            f", about {round(left / 60)} minutes left"
            if left > 90
            else f", about {5 * round(left / 5) or 5} seconds left"
        )


@contextmanager
def shown_progress() -> Iterator[Progress]:
    clock = _Clock()
    if not sys.stderr.isatty():
        said = set[tuple[str, int]]()

        def say(step: str, fraction: float) -> None:
            left, part = clock.time_left(fraction), int(fraction * _LINES + 1e-9)
            if (step, part) not in said:
                said.add((step, part))
                sys.stderr.write(f"{step}: {100 * part // _LINES}% done{left}\n")

        yield say
        return

    from rich import console, progress

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}"),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda step, fraction: bar.update(
            task, description=step + clock.time_left(fraction), completed=fraction, total=1.0001
        )
