"""The names of the Fit page's fields, and stops that point to them in place of a study file."""

import re

from htmltools import Tag, TagChild, tags

ROWS, OUTCOME, DOSES = (
    "Patients and rows",
    "More about the outcome",
    "More about the trials and doses",
)
OPTIONS = "Options"
NO_ID_LABEL = "Repeats are no mistake"

LABELS = {
    "id": "Patient id",
    "where": "Keep only rows by",
    "outcome": "Outcome",
    "event": "The value that is the event",
    "total": "Patients per row, for counts",
    "frequency": "Frequency of each row",
    "percent": "The outcome's numbers are",
    "blank": "An empty cell means",
    "binary": "Ignore differences in follow-up",
    "treatment": "Arm or drug",
    "reference": "Control arm",
    "dose": "Dose, for dose-response",
    "groups": "Trial",
    "split_by": "Tell trials of one name apart by",
    "one_trial": "All were randomised in one trial",
    "equivalents": "Dose equivalents",
    "common_scale": "The drugs' doses are",
    "pool_drugs": "One curve for all the drugs",
    "missing": "Codes for no value",
    "transform": "Scale",
    "baseline": "Known before randomisation",
    "modifiers": "The protocol expected it to change the effect",
}
"""Each field's label; most are keyed as in a study file."""

_COVARIATE = f"the covariate's {OPTIONS}"
_FOLDS = {
    ROWS: ("id", "where", "frequency", "one_trial"),
    OUTCOME: ("percent", "blank", "binary"),
    DOSES: ("split_by", "equivalents", "common_scale", "pool_drugs"),
    _COVARIATE: ("missing", "transform", "baseline", "modifiers"),
}
_TABLES = {"[groups]": "groups", "[dose]": "dose", "[treatment]": "treatment"}


def stop_ui(message: str, *, has_form: bool) -> Tag:
    """A refusal from `fit`, and, if the form is in use, the fields that settle each problem."""
    heading, *problems = message.split("\n  - ")
    listed = (
        tags.ul([tags.li(_problem(problem, has_form)) for problem in problems])
        if problems
        else None
    )
    return tags.div(_problem(heading, has_form), listed, class_="banner danger stop", role="alert")


def with_code(text: str) -> list[TagChild]:
    """A message, with what it has in backticks set as code."""
    parts = re.split(r"`([^`]+)`", text)
    return [tags.code(part) if i % 2 else part for i, part in enumerate(parts)]


def _problem(text: str, has_form: bool) -> list[TagChild]:
    fields = fields_for(text) if has_form else []
    return [
        *with_code(text),
        tags.strong(f"On this page: {'; '.join(fields)}.") if fields else None,
    ]


def fields_for(problem: str) -> list[str]:
    """Where the form sets the keys that a problem quotes in backticks."""
    fields: list[str] = []
    for line, after in re.findall(r"`([^`]+)`([^`]*)", problem):
        keys = re.findall(r"(\w+)(?: =|$)", re.sub(r'"(\\.|[^"\\])*"', '""', line))
        if line.startswith("where"):
            keys = ["where"]
        elif line == 'kind = "binary"':
            keys = ["binary"]
        elif entry := re.fullmatch(r'"?(.+?)"? = \{ ?kind = .*', line):
            fields.append(f"“{entry[1]}”, under Covariates")
        elif "column" in keys:
            keys = [role for table, role in _TABLES.items() if table in line + after][:1]
        for key in (key for key in keys if key in LABELS):
            folds = [fold for fold, held in _FOLDS.items() if key in held]
            if key == "blank" and "[covariates]" in problem:
                folds = [_COVARIATE]
            choice = f" set to “{NO_ID_LABEL}”" if line == "id = false" else ""
            fields.append(", under ".join([f"“{LABELS[key]}”{choice}", *folds]))
    return list(dict.fromkeys(fields))
