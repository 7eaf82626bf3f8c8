"""What the commands share: exit statuses, notes on stderr, and where results go."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ..outputs import Output
from .printing import Format, formatted

if TYPE_CHECKING:
    import pandas as pd

    from ..model.stored_fit import StoredFit


UNTRUSTED, MISTAKE, FAILED, INTERRUPTED = 1, 2, 3, 130


def say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def say_caveats(simulated: bool, problems: Sequence[str]) -> None:
    if simulated:
        say("Simulated data: these numbers do not describe real patients.")
    if problems:
        say("This fit failed its checks and is not to be trusted:", *(f"  {x}" for x in problems))


def open_fit(fit: str) -> StoredFit:
    from ..model.fit_file import find_fit, load_fit

    opened = load_fit(find_fit(fit))
    say_caveats(opened.study.simulated, opened.problems)
    return opened


def write(batches: Iterable[pd.DataFrame], form: Format | None, out: Output | None = None) -> None:
    if out is None:
        sys.stdout.writelines(formatted(batches, form or "table"))
        return
    by_name: Format = "json" if out.path.suffix.lower() == ".json" else "csv"
    with out.open() as file:
        file.writelines(text.encode() for text in formatted(batches, form or by_name))
