"""Progress on stderr: a bar in a terminal, and plain lines elsewhere, which the app can read."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

type Progress = Callable[[str, float], None]
"""Told the name of the step under way, and the fraction of it that is done."""

_LINE = re.compile(r"(.+): ([0-9]+)% done")
_LINES_PER_STEP = 10


def read_progress(line: str) -> tuple[str, float] | None:
    found = _LINE.fullmatch(line)
    return (found[1], int(found[2]) / 100) if found else None


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        reached: dict[str, int] = {}

        def say(step: str, fraction: float) -> None:
            if (part := int(fraction * _LINES_PER_STEP)) > reached.get(step, -1):
                reached[step] = part
                sys.stderr.write(f"{step}: {100 * part // _LINES_PER_STEP}% done\n")

        yield say
        return

    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda step, fraction: bar.update(
            task, description=step, completed=fraction, total=1.0001
        )
