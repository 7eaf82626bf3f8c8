"""Who was read, left out and analysed."""

from ...disclosure import SMALLEST_COUNT
from ...effects.losses import losses
from ...model.stored_fit import StoredFit
from ..evidence.verdict import data_notes
from ..panels import Panel

_FEW = f"under {SMALLEST_COUNT}"


def flow(fit: StoredFit) -> list[Panel]:
    """A table by arm, where patients can be counted, and then all else that was done to the data."""
    notes = [note for note in data_notes(fit) if note not in losses(fit)]
    if not fit.study.outcome.counts_patients:
        return [Panel("How the data was read", text=data_notes(fit))]
    others = [note for note in notes if note.startswith("Left out")]
    headings, sizes, *_ = fit.summaries.table_one
    lost = {fit.study.arm_label(arm): count for arm, count in fit.record.excluded.items()}
    analysed = {
        arm: int(x.replace(",", "")) for arm, x in zip(headings[1:], sizes[1:], strict=True)
    }
    rows = [_row(arm, analysed.get(arm, 0), [lost.get(arm, 0)]) for arm in analysed | lost]
    table = Panel(
        "The flow of patients",
        table=[
            ("Arm", "Read", "Left out: outcome not known", "Analysed"),
            *rows,
            _row("All", fit.summaries.patients, list(lost.values())),
        ],
        notes=[
            *([f"Not counted as read. {' '.join(others)}"] if others else []),
            "The data file does not show who was screened, or who was randomised but never entered in it.",
        ],
    )
    return [table, Panel("How the data was read", text=[x for x in notes if x not in others])]


def _row(label: str, analysed: int, lost: list[int | None]) -> tuple[str, ...]:
    """A count under 5 is not stored, so a total that takes one in is only a floor."""
    known, floor = sum(filter(None, lost)), "over " if None in lost else ""
    left_out = _FEW if lost == [None] else f"{floor}{known:,}"
    return label, f"{floor}{analysed + known:,}", left_out, f"{analysed:,}"
