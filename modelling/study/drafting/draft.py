"""Drafting a commented study file from a table."""

from pathlib import PurePath

from ..coding.columns import Reading
from ..coding.outcomes.durations import parameter
from ..names import quoted
from ..problems import levels_setting, setting
from ..reading.table import Table
from ..spec import Kind, toml_key
from .covariates import IS_FOLLOW_UP, blank_for
from .roles import Draft, guess_roles

_EVENT = "true if to be avoided, false if wanted"
_WORDS: dict[Kind, tuple[str, str]] = {
    "binary": ("Death within 30 days", _EVENT),
    "time": ("Death", _EVENT),
    "continuous": ("Blood pressure at 12 weeks", "true if higher is worse, false if better"),
    "ordinal": ("Disability at 90 days", "true if later levels are worse, false if better"),
    "count": ("Infections", "true if more is worse, false if better"),
}
"""By kind of outcome, an example of a label, and what `harmful` means."""
_COVARIATES = """
# Only what was known before randomisation. kind is smooth, linear, category or
# ordinal; each may also have a label, a unit, limits or levels.
[covariates]"""
_LEFT_OUT = """
# Left out. That costs a little precision; one measured after randomisation can cost the answer."""
_MODELS = """
# [models]                     # optional models for `effectlens compare`
# default = "constant"         # or "interaction"; if left out, the evidence chooses
# modifiers = ["age"]          # expected by the protocol to change the effect
# subgroups = { age = [65], sex = [] }    # cut points, sets of levels, or [] for each level
# clusters = 3
# ordinal = ["stage"]          # categories to try as ordinal"""
_CONTEXT = """
# [context]                    # optional; shown beside the answer
# enrolled = "Who took part"
# period = "When"
# follow_up = "For how long"
# not_modelled = ["Harms or benefits that the outcome leaves out"]"""


def draft_study(table: Table, data_path: str | None) -> tuple[str, tuple[str, ...]]:
    """A study file's text, and what could not be told. It is not valid until `harmful` is set."""
    draft = guess_roles(table)
    lines = ["# A draft, guessed from the columns. Before fitting:"]
    lines += [f"#   - {doubt}" for doubt in draft.unsure]
    lines += ["", _entry("title", PurePath(table.source).stem)]
    if data_path is not None:
        lines.append(_entry("data", data_path, "relative to this file"))

    lines += _rows(draft)

    lines += _outcome(draft, table)
    lines += _other_outcomes(draft)

    if draft.treatment or not draft.dose:
        lines += _treatment(draft)
    lines += _groups(draft)
    if draft.dose:
        lines += ["", "[dose]", _entry("column", draft.dose)]
        lines.append(_entry("unit", None, 'such as "mg/day"'))
        lines.append("# equivalents = { drug = 2.5 } # factors that put drugs on one scale")
        lines.append("# common_scale = true          # if the doses are on one scale already")
        lines.append("# pool_drugs = true            # one curve for all drugs, on that scale")
        lines.append("# moderators = []              # categories that may change the curve")

    lines += _covariates(draft)
    lines += [_CONTEXT] if draft.dose else [_MODELS, _CONTEXT]
    return "\n".join(lines) + "\n", tuple(draft.unsure)


def _treatment(draft: Draft) -> list[str]:
    factors = [name for name in (draft.treatment, draft.factor) if name]
    first = _entry("column", draft.treatment)
    if draft.factor:
        first = _noted(setting("columns", factors), "a factorial trial: each was randomised")
    lines = ["", "[treatment]", first]
    for name in draft.possible_factors:
        note = f"in place of `column{'s' if draft.factor else ''}`, if {name!r} was randomised too"
        lines.append(_noted(f"# {setting('columns', [*factors, name])}", note))
    if not draft.factor:
        return [*lines, _entry("reference", draft.reference, _choices(draft, draft.treatment))]
    for name, reference in zip(factors, (draft.reference, draft.factor_reference), strict=True):
        lines += ["", f"[treatment.factors.{toml_key(name)}]"]
        lines.append(_entry("reference", reference, _choices(draft, name)))
    return lines


def _groups(draft: Draft) -> list[str]:
    if draft.centres:
        is_taken = draft.centres in draft.covariates
        note = "each row's centre" + ("; take it out of [covariates]" if is_taken else "")
        heading = _noted("# [groups]", "to let the baseline and the effect vary between centres")
        return ["", heading, _noted(f"# {setting('column', draft.centres)}", note)]
    if not draft.groups:
        return []
    lines = ["", "[groups]", _entry("column", draft.groups, "each row's trial")]
    if not draft.dose:
        lines.append(_noted('# between_trials = "none"', "for the same effect in every trial"))
    return lines


def _outcome(draft: Draft, table: Table) -> list[str]:
    lines = ["", "[outcome]"]
    if draft.kind != "binary":
        lines.append(_entry("kind", draft.kind, "binary, time, continuous, ordinal or count"))
    lines.append(_entry("column", draft.outcome))
    if draft.kind == "time" or (draft.kind == "binary" and not draft.total):
        lines.append(_entry("event", draft.event, _choices(draft, draft.outcome)))
    lines += _lines_of_kind(draft)
    if draft.total or draft.sd:
        lines.append(_entry("total", draft.total, "patients per row"))
    if draft.frequency:
        lines.append(_entry("frequency", draft.frequency, "each row stands for this many patients"))
    if draft.may_be_percent:
        lines.append(_noted("# percent = true", "if it is a percentage of the total, not a count"))
    if draft.may_be_ticked:
        no = blank_for(draft.event or "")
        lines.append(_noted(f'# blank = "{no}"', "if an empty cell means no event"))
    if draft.kind == "binary" and IS_FOLLOW_UP in draft.doubtful.values():
        lines.append(_noted('# kind = "binary"', "to ignore differences in follow-up"))
    label = parameter(Reading(table)) or table.labels.get(draft.outcome or "")
    example, worse = _WORDS[draft.kind]
    lines.append(_entry("label", label, f'a short phrase, such as "{example}"'))
    return [*lines, _noted("# harmful =", f"required: {worse}")]


def _lines_of_kind(draft: Draft) -> list[str]:
    """The lines under [outcome] that a binary one has no use for."""
    lines = []
    if draft.kind == "time" and len(draft.levels.get(draft.outcome or "", ())) > 2:
        line = levels_setting("competing", draft.competing)
        note = "these rule the event out; any other value is censoring"
        lines.append(_noted(line if draft.competing else f"# {line}", note))
    if draft.kind in ("time", "count"):
        lines.append(_entry("time", draft.time, "the column of follow-up"))
        lines.append(_entry("time_unit", draft.time_unit, 'its unit, such as "days"'))
    if draft.kind == "continuous":
        lines.append(_entry("unit", None, 'such as "mmHg"'))
    if draft.se or draft.sd:
        lines.append(_entry("se" if draft.se else "sd", draft.se or draft.sd, "each row is a mean"))
    if draft.order:
        lines.append(_noted(levels_setting("levels", draft.order), "in order"))
    if draft.codes:
        line = levels_setting("missing", draft.codes)
        lines.append(_noted(f"# {line}", "if these are codes for no value"))
    return lines


def _other_outcomes(draft: Draft) -> list[str]:
    lines = []
    for guess in draft.other_outcomes:
        keys = {
            "kind": guess.kind,
            "column": guess.column,
            "event": guess.event,
            "time": guess.time,
        }
        parts = [setting(key, value) for key, value in keys.items() if value]
        lists = {"competing": guess.competing, "levels": guess.levels, "missing": guess.codes}
        parts += [levels_setting(key, values) for key, values in lists.items() if values]
        lines.append(f"#   {'; '.join(parts)}")
    heading = "# Other columns that may be outcomes. To fit one, put its keys above, one to a line."
    return ["", heading, *lines] if lines else []


def _rows(draft: Draft) -> list[str]:
    """The lines that say whose each row is, and which rows to keep."""
    lines = []
    if draft.id:
        lines.append(_entry("id", draft.id, "names each patient"))
    if draft.doubtful_id:
        lines.append(_noted(f"# {setting('id', draft.doubtful_id)}", "if a repeat is one patient"))
        lines.append(_noted("# id = false", "if the repeats are different patients"))
    if draft.where:
        lines.append(_noted(setting("where", draft.where), "only these rows are read"))
    if draft.visits:
        chosen = draft.where | {name: draft.levels[name][-1] for name in draft.visits}
        choices = "; ".join(_choices(draft, name) for name in draft.visits)
        instead = "in place of the line above; " if draft.where else ""
        lines.append(_noted(f"# {setting('where', chosen)}", f"{instead}{choices}"))
    return lines


def _covariates(draft: Draft) -> list[str]:
    """A line for every column that has no other role: on if plainly baseline, or else with why not."""
    taken, left = [], []
    for name, each in draft.candidates.items():
        plain = setting(name, {"kind": each.kind})
        advised = f"# {setting(name, {'kind': each.kind} | each.keys)}"
        if each.doubt:
            left.append(_noted(advised, "; ".join(filter(None, (each.doubt, each.advice)))))
            continue
        taken.append(_noted(plain, _choices(draft, name) if each.kind == "category" else ""))
        if each.keys:
            taken.append(_noted(advised, f"in place of the line above; {each.advice}"))
    return [_COVARIATES, *taken, *([_LEFT_OUT, *left] if left else [])]


def _entry(key: str, value: str | None, note: str = "") -> str:
    """A line of TOML, commented out where there is no value."""
    return _noted(f'# {key} = ""' if value is None else setting(key, value), note)


def _noted(line: str, note: str) -> str:
    return f"{line:<30} # {note}" if note else line


def _choices(draft: Draft, column: str | None) -> str:
    return f"values: {quoted(draft.levels[column], most=8)}" if column in draft.levels else ""
