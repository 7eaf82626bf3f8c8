"""Reading back what the command `validate` wrote, and writing it as a CSV with its question."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from ...effects.validation.findings import Finding
from ...spreadsheets import to_csv
from ..comparison import Comparison
from ..scores import question_columns
from .page import ValidationPage

_WARNING = "Warning: "


def read_validation(
    path: Path, said: Sequence[str], comparison: Comparison, model: str, setting: str
) -> ValidationPage:
    """From its JSON file and its messages, in which the notes follow the description."""
    findings = [Finding(**row) for row in json.loads(path.read_bytes())]
    warnings = [line.removeprefix(_WARNING) for line in said if line.startswith(_WARNING)]
    page = ValidationPage(comparison, model, setting, findings, (), warnings)
    last = max((n for n, line in enumerate(said) if line.startswith(page.description)), default=-1)
    return replace(page, notes=said[last + 1 :])


def validation_csv(page: ValidationPage) -> str:
    asked = question_columns(page.question, page.comparison.fit.study.simulated)
    rows = [asdict(found) | asked for found in page.findings]
    return to_csv([list(rows[0]), *(list(row.values()) for row in rows)])
