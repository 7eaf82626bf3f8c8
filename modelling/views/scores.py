"""A scored list, a row for each patient: as a panel, and as files that carry their question.

Everything here reads the tidy CSV that `predict` wrote, a little at a time.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain, groupby, islice
from operator import itemgetter
from pathlib import Path

from ..effects.estimates import STATISTICS
from ..effects.template import IDENTIFIER, SHEET_ROW, UNUSUAL
from ..model.summaries import Estimate
from ..spreadsheets import defused, to_csv
from . import bedside, words
from .comparison import Comparison, model_phrases
from .panels import Panel, Stat
from .population.page import trial_question
from .question import Question

_PATIENTS_SHOWN = 200
_ROWS_AT_ONCE = 2000
_ENDS = ("median", "lower", "upper")

type Patient = list[dict[str, str]]
"""Their tidy rows: one for each measure, then one for the question, if any."""


@dataclass(frozen=True)
class ScoredList:
    path: Path
    comparison: Comparison
    model: str
    asked: str
    """The question put to each patient, such as ARR > 0.01, or nothing."""
    setting: str = ""
    """The trial or centre, in words."""

    @property
    def question(self) -> Question:
        return replace(trial_question(self.comparison, self.model), setting=self.setting)

    def panel(self, notes: Sequence[str]) -> Panel:
        """It reads the whole file. `notes` are those that scoring gave."""
        question, endpoint = self.question, self.comparison.endpoint
        whom = bedside.whom(endpoint, "patients like each one on your list")
        unit = "" if endpoint.is_event else words.titled(endpoint.measures.control, " ")[1:]
        flags = [bool(patient[0][UNUSUAL]) for patient in self._patients()]
        rows = [self._shown(patient) for patient in islice(self._patients(), _PATIENTS_SHOWN)]
        more = f"The first {len(rows)} patients are shown; the files hold them all."
        said = (question.comparison, *question.warnings)
        where = f" in {self.setting}" if self.setting else ""
        return Panel(
            endpoint.heading,
            f"{words.opening(question.comparison)}{where}, {words.in_sentence(whom)}{unit}",
            [
                Stat("Scored", f"{len(flags):,}", "Every row of your list", "unsure"),
                Stat(
                    "Unusual",
                    f"{sum(flags):,}" if any(flags) else "None",
                    "Unlike the trial's patients, so their answers are less sure"
                    if any(flags)
                    else "All are like the trial's patients",
                    "harmed" if any(flags) else "unsure",
                ),
            ],
            warnings=question.warnings,
            table=[list(rows[0]), *(list(row.values()) for row in rows)],
            notes=[
                *([more] if len(flags) > len(rows) else []),
                f"{question.study}, under {model_phrases(self.comparison.fit)[self.model]}. "
                f"Ranges are {words.USUAL_INTERVAL}s.",
                *(note for note in notes if not note.startswith(said)),
            ],
        )

    def by_patient_csv(self) -> Iterator[str]:
        """Each measure's median, and the ends of its interval, in columns."""
        carried = self._carried(next(self._patients()))
        headings = [SHEET_ROW, *carried]
        headings += [f"{measure}_{end}" for measure in self.comparison.measures for end in _ENDS]
        headings += [f"Pr({self.asked})", UNUSUAL] if self.asked else [UNUSUAL]
        rows = (
            [
                *(patient[0][name] for name in (SHEET_ROW, *carried)),
                *(row[end] for row in patient[: len(self.comparison.measures)] for end in _ENDS),
                *(row["mean"] for row in patient[len(self.comparison.measures) :]),
                patient[0][UNUSUAL],
            ]
            for patient in self._patients()
        )
        return self._with_question(headings, rows)

    def tidy_csv(self) -> Iterator[str]:
        """As `predict` gives it."""
        rows = (list(row.values()) for patient in self._patients() for row in patient)
        return self._with_question(list(next(self._patients())[0]), rows)

    def _patients(self) -> Iterator[Patient]:
        with self.path.open(encoding="utf-8", newline="") as file:
            for _, rows in groupby(csv.DictReader(file), itemgetter("row")):
                yield list(rows)

    @staticmethod
    def _carried(patient: Patient) -> list[str]:
        own = ("row", "measure", *STATISTICS, SHEET_ROW, UNUSUAL)
        return [name for name in patient[0] if name not in own]

    def _shown(self, patient: Patient) -> dict[str, str]:
        """By heading, with the figures that the Patient page leads with."""
        first, comparison = patient[0], self.comparison
        level, difference = (
            Estimate(**{key: float(patient[n][key]) for key in ("mean", *_ENDS)}) for n in (0, 2)
        )
        figures = bedside.headline(
            comparison.endpoint, comparison.control, comparison.treated, level, difference
        )
        said, likely = bedside.difference_in_words(comparison.endpoint, difference)
        return {
            "Row in your file": first[SHEET_ROW],
            **{
                "Name or ID" if name == IDENTIFIER else _as_typed(name): _as_typed(first[name])
                for name in self._carried(patient)
            },
            f"With {comparison.control}": figures[0].value,
            f"With {comparison.treated}": figures[1].value,
            f"Difference with {comparison.treated}": words.opening(f"{said} ({likely})"),
            **{
                f"Pr({self.asked})": words.chance(float(x["mean"]))
                for x in patient[len(self.comparison.measures) :]
            },
            "How they are unusual": _as_typed(first[UNUSUAL]),
        }

    def _with_question(self, headings: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
        asked = question_columns(self.question, self.comparison.fit.study.simulated)
        lines = chain([[*headings, *asked]], ([*row, *asked.values()] for row in rows))
        return map(to_csv, batched(lines, _ROWS_AT_ONCE, strict=False))


def question_columns(question: Question, simulated: bool) -> dict[str, str]:
    """What a CSV repeats on every row, by heading."""
    asked = {f"{label.lower()} asked": text for label, text in question.parts.items()}
    asked |= {"warnings": " ".join(question.warnings)} if question.warnings else {}
    return asked | ({"data": "simulated"} if simulated else {})


def _as_typed(cell: str) -> str:
    """Without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and defused(cell[1:]) == cell else cell
