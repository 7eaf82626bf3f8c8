"""The Fit page's fields: what they are called, what they offer and where they are."""

ROWS, OUTCOME, DOSES = (
    "Patients and rows",
    "More about the outcome",
    "More about the doses",
)
OPTIONS = "Options"
COVARIATE_OPTIONS = f"the covariate's {OPTIONS}"
BY_HAND = "Edit it by hand"
NO_ID = "false"

ROLES = (
    *("outcome", "total", "time", "se", "sd"),
    *("treatment", "factor", "dose", "groups", "id", "frequency", "split_by"),
)
KINDS_WITH = {
    "event": ("binary", "time"),
    "competing": ("time",),
    "time": ("time", "count"),
    "at": ("time", "count", "ordinal"),
    "total": ("binary", "continuous", "count"),
    "se": ("continuous",),
    "sd": ("continuous",),
    "outcome_unit": ("continuous",),
    "levels": ("ordinal",),
    "missing": ("continuous", "ordinal", "count"),
    "blank": ("binary", "time", "count"),
    "percent": ("binary",),
    "binary": ("binary",),
}
"""The fields that only some kinds of outcome have."""
FILTERS = ("where0", "where1", "where2")
"""The fields that choose a column to keep rows by. Each appears once the one before is used."""

LABELS = {
    "sheet": "Sheet",
    "id": "Patient id",
    "where": "Keep only rows by",
    "outcome": "Outcome",
    "outcome_kind": "Kind of outcome",
    "time": "Follow-up time",
    "time_unit": "Unit of time",
    "competing": "Values that rule the event out",
    "censoring": "Every other value is censoring",
    "at": "Time or level to show first",
    "outcome_unit": "Outcome's unit",
    "se": "Standard error, for arms' means",
    "sd": "Or standard deviation",
    "levels": "Order of the levels",
    "event": "The value that is the event",
    "harmful": "The event is",
    "label": "The outcome in words",
    "total": "Patients per row, for a table of arms",
    "frequency": "Frequency of each row",
    "percent": "The outcome's numbers are",
    "blank": "An empty cell means",
    "binary": "Ignore differences in follow-up",
    "treatment": "Arm or drug",
    "reference": "Control arm",
    "treated": "Treated arm",
    "labels": "Names to show for the arms",
    "factor": "Second factor, if factorial",
    "factor_reference": "Its control level",
    "unit": "Dose unit",
    "dose": "Dose, for dose-response",
    "groups": "Trial or centre",
    "intercepts": "Treat them as",
    "between_trials": "The effect",
    "split_by": "Tell trials of one name apart by",
    "one_trial": "All were randomised in one trial",
    "as_written": "Doses, totals and arms' names are right as written",
    "equivalents": "Dose equivalents",
    "common_scale": "The drugs' doses are",
    "pool_drugs": "One curve for all the drugs",
    "missing": "Codes for no value",
    "transform": "Scale",
    "baseline": "Known before randomisation",
    "modifiers": "The protocol expected it to change the effect",
}
"""Each field's label; most are keyed as in a study file."""

ANSWERS = {
    "id": {NO_ID: "Repeats are no mistake"},
    "outcome_kind": {
        "binary": "Yes or no",
        "time": "Time to an event",
        "continuous": "Measurement",
        "ordinal": "Ordered scale",
        "count": "Count of events",
    },
    "harmful": {"true": "A harm, to be avoided", "false": "Wanted, such as recovery"},
    "percent": {"false": "Counts of patients", "true": "Percentages"},
    "intercepts": {"independent": "Separate trials", "pooled": "Centres of one trial"},
    "between_trials": {"none": "Is the same in all"},
    "common_scale": {"true": "On one common scale", "false": "Each on its own scale"},
    "transform": {"log": "Logarithmic", "none": "As it is, far values too"},
    "kind": {
        "linear": "Number, straight line",
        "smooth": "Number, smooth curve",
        "category": "Category",
        "ordinal": "Ordered",
        "moderator": "Category, with its own dose curves",
    },
}
"""By field, the form's words for each value of a study file."""

FOLDS = {
    ROWS: ("id", "where", "frequency", "one_trial", "as_written"),
    OUTCOME: ("percent", "blank", "binary", "at", "censoring"),
    DOSES: ("equivalents", "common_scale", "pool_drugs"),
    COVARIATE_OPTIONS: ("missing", "transform", "baseline", "modifiers"),
}
"""The fields that each fold holds."""
