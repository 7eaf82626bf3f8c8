"""The question that a result answers. It travels with every plot, file and printout."""

import re
from dataclasses import dataclass
from textwrap import wrap

_LABELS = {
    "study": "Study",
    "comparison": "Comparison",
    "endpoint": "Endpoint",
    "setting": "Setting",
    "dose": "Dose",
    "subgroup": "Subgroup",
    "patient": "Patient",
    "model": "Model",
    "own_risk": "Own risk",
    "interval": "Interval",
}
_LONGEST_NAME_PART = 40


@dataclass(frozen=True)
class Question:
    """Each part is in words, and empty where the result does not depend on it."""

    study: str
    comparison: str = ""
    """The arms, or the drugs."""
    endpoint: str = ""
    """The outcome at its chosen time or level."""
    setting: str = ""
    """The trial or centre."""
    dose: str = ""
    subgroup: str = ""
    patient: str = ""
    model: str = ""
    own_risk: str = ""
    interval: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def parts(self) -> dict[str, str]:
        """Those that apply, by their labels."""
        return {label: getattr(self, key) for key, label in _LABELS.items() if getattr(self, key)}

    def file_name(self, subject: str) -> str:
        """Without an ending. It leaves out the patient, since names show in lists and logs."""
        simulated = "simulated" if "simulated" in self.study.casefold() else ""
        treated, dose = self.comparison.partition(" against ")[0], re.split(r", | \(", self.dose)[0]
        # Such as "of sertraline 100 mg", which the name has already said.
        repeated = rf",? \w+ {re.escape(treated)}( {re.escape(dose)})?$"
        subject = re.sub(repeated, "", subject)
        parts = self.study.partition(":")[0], self.comparison, dose, self.subgroup, subject
        slugs = list(map(_slug, parts))
        if simulated not in slugs[0]:
            slugs.insert(0, simulated)
        return "_".join(filter(None, slugs))


def _slug(text: str) -> str:
    """Words joined by hyphens. Long text is cut between words, where it has several."""
    whole = re.sub(r"[^\w.+]+", "-", text.casefold()).strip("-.")
    return wrap(whole, _LONGEST_NAME_PART)[0].strip("-.") if whole else ""
