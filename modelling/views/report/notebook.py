"""A fit's primary result, as a notebook or a terminal shows it."""

from ...model.stored_fit import StoredFit
from .. import words
from ..evidence.verdict import doubts
from ..panels import template
from .doses import by_drug, dose_result
from .primary import arms_result


def notebook_html(fit: StoredFit) -> str:
    """With no script or style sheet, which a notebook might drop or let spread to other cells."""
    panel = dose_result(by_drug(fit)) if fit.study.dose else arms_result(fit)
    return template("notebook.html").render(
        source=words.source_of(fit.study),
        is_trusted=not fit.problems,
        warnings=dict.fromkeys((*doubts(fit), *panel.warnings)),
        panel=panel,
    )


def one_line(fit: StoredFit) -> str:
    """What was fitted to what, and whether it can be trusted."""
    study, record = fit.study, fit.record
    treatments = (
        map(study.arm_label, record.drugs) if study.dose else fit.summaries.table_one[0][1:]
    )
    parts = [
        fit.endpoint().heading,
        f"{'doses of' if study.dose else 'arms'} {', '.join(treatments)}",
    ]
    if study.outcome.counts_patients:
        parts.append(f"{fit.summaries.patients:,} patients")
    if len(record.groups) > 1:
        parts.append(f"{len(record.groups)} {study.group_word}s")
    parts.append(f"models {', '.join(fit.models)} (default {record.default_model})")
    parts.append("NOT TO BE TRUSTED" if fit.problems else "the sampler passed its checks")
    return f"<Fit of {words.source_of(study)!r}: {'; '.join(parts)}>"
