"""A validation's panels, and the one HTML page that holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...effects.validation.findings import FALSE_ALARMS, INTERVAL, Finding, Part
from ...families.measures import Measure
from ...figures.curves import whiskers
from ...figures.intervals import Estimates, forest
from ...figures.theme import CONTRAST, MUTED, axis, figure, line, ribbon, series_colour, tint
from ...files import packaged
from .. import words
from ..comparison import Comparison, model_phrases
from ..panels import Panel, Panels, Stat, template
from ..population.page import trial_question
from ..question import Question
from .verdict import Verdict, ranged, two_places

_RANGES = f"Ranges are {words.interval_name(INTERVAL)}s."
_RESULTS = {"holds": "Holds", "unsure": "Cannot tell", "slight": "Slightly off", "fails": "Fails"}
_CHECKS = {
    "intercept": "Calibration intercept",
    "slope": "Calibration slope",
    "bend": "Bend in the calibration curve",
    "benefit": "Average benefit",
    "benefit_slope": "Slope of the benefit",
}


@dataclass(frozen=True)
class ValidationPage:
    comparison: Comparison
    model: str
    setting: str
    """The trial or centre, in words."""
    findings: Sequence[Finding]
    notes: Sequence[str]
    warnings: Sequence[str]

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.comparison, self.findings)

    @property
    def question(self) -> Question:
        asked = trial_question(self.comparison, self.model)
        return replace(
            asked,
            setting=self.setting,
            interval=f"{INTERVAL:.0%}",
            warnings=tuple(dict.fromkeys((*self.warnings, *asked.warnings))),
        )

    @property
    def description(self) -> str:
        model = model_phrases(self.comparison.fit).get(self.model, f"the {self.model} model")
        where = f", as in {self.setting}" if self.setting else ""
        return (
            f"{self.question.study}, under {model}{where}. "
            f"Each patient was predicted under the arm that they had. {_RANGES}"
        )

    def panels(self) -> Panels:
        panels = {"verdict": self._verdict(), "calibration": self._calibration()}
        if self._part("benefit"):
            panels |= {"benefit": self._benefit(), "decision": self._decision()}
        return panels | {"checks": self._checks()}

    def html(self) -> str:
        """One self-contained page."""
        return template("validation.html").render(
            fit=self.comparison.fit,
            source=self.question.study,
            panels=self.panels().values(),
            no_device=words.NO_DEVICE,
            styles=packaged("effectlens.www", "panels.css").read_text(encoding="utf-8"),
            plotly=packaged("plotly", "package_data/plotly.min.js").read_text(encoding="utf-8"),
        )

    def _part(self, part: Part) -> list[Finding]:
        return [found for found in self.findings if found.part == part]

    @property
    def _benefit_title(self) -> str:
        return words.titled(self.comparison.measures.difference, "Benefit")

    def _verdict(self) -> Panel:
        verdict, comparison = self.verdict, self.comparison
        found, level, gain = (
            verdict.overall,
            comparison.measures.control,
            comparison.measures.difference,
        )

        def beside(name: str, seen: Finding, measure: Measure, check: str) -> Stat:
            show = words.percent if measure.unit == "%" else words.shown(measure)
            unit = "" if measure.unit in ("", "%") else f"{measure.unit} "
            detail = f"{unit}({show(seen.lower)} to {show(seen.upper)}); predicted {show(seen.expected or 0)}"
            tone = {"holds": "helped", "fails": "harmed"}.get(verdict.result(check) or "", "unsure")
            return Stat(name, show(seen.observed), detail, tone)

        stats = [beside(f"Observed {level.name.lower()}", found["level"], level, "intercept")]
        if "benefit" in found:
            name = f"Benefit of {comparison.treated} over {comparison.control}"
            stats.append(beside(name, found["benefit"], gain, "benefit"))
        if order := found.get("c_index"):
            detail = f"({order.lower:.2f} to {order.upper:.2f}); 0.5 is chance and 1 is perfect"
            stats.append(Stat("C index", f"{order.observed:.2f}", detail, "unsure"))
        return Panel(
            "Does it hold for these patients?",
            f"{comparison.endpoint.heading}, in {found['level'].patients:,} patients",
            stats,
            verdict.lead,
            self.question.warnings,
            verdict.reasons,
            [self.description, *self.notes],
        )

    def _calibration(self) -> Panel:
        bands, level = self._part("calibration"), self.comparison.measures.control
        name = level.name.lower()
        observed, expected = _observed(bands, level), _expected(bands, level)
        ends = np.array([np.min([expected, observed.lower]), np.max([expected, observed.upper])])
        traces = [
            line(ends, ends, MUTED, "Perfect", dash="dot", width=1.5),
            whiskers(expected, observed),
        ]
        x, y = (axis(words.titled(level, f"{side} {name}")) for side in ("Predicted", "Observed"))
        return Panel(
            f"Observed beside predicted {name}",
            text=[
                f"Patients are in bands, from the lowest predicted {name} to the highest. "
                "Points above the line had more than was predicted."
            ],
            figure=figure(traces, x, y, 340),
            table=_beside_table("Band", [str(x.band) for x in bands], bands, level),
        )

    def _benefit(self) -> Panel:
        bands, comparison = self._part("benefit"), self.comparison
        gain = comparison.measures.difference
        names = [str(found.band) for found in bands] if len(bands) > 1 else ["All"]
        if len(bands) > 1:
            names[0], names[-1] = f"{names[0]} (least)", f"{names[-1]} (most)"
        expected = _expected(bands, gain)
        sets = [
            Estimates(expected, expected, expected, series_colour(1), "Predicted"),
            _observed(bands, gain),
        ]
        word = "quarter" if len(bands) == 4 else "group"
        merged = "Quarters were joined where they held too few patients or events, or had the same prediction."
        return Panel(
            f"Observed beside predicted benefit, by {word}",
            text=[
                f"Patients are grouped by how much they were predicted to gain from "
                f"{comparison.treated} over {comparison.control}. The observed benefit is the crude "
                "difference between the arms."
            ],
            figure=forest(names, sets, self._benefit_title, no_effect=0, row_height=48),
            table=_beside_table(word.capitalize(), names, bands, gain),
            notes=[
                *([merged] if len(bands) < 4 else []),
                "This holds only if the arms were randomised. Their covariates are "
                "as alike as chance allows, which does not prove it.",
            ],
        )

    def _decision(self) -> Panel:
        title, points, comparison = (
            "Is it worth choosing by the model?",
            self._part("decision"),
            self.comparison,
        )
        by_model, everyone = (
            [x for x in points if x.measure == key] for key in ("treat_by_model", "treat_all")
        )
        if len(by_model) < 2:
            return Panel(
                title,
                text=[
                    "There is no decision curve: too few of these patients differ in a predicted benefit above 0."
                ],
            )
        gain = comparison.measures.difference
        show, net = words.shown(gain), _observed(by_model, gain)
        thresholds = gain.factor * np.array([x.threshold for x in by_model], float)
        traces = [
            ribbon(thresholds, net.lower, net.upper, tint(CONTRAST, 0.13)),
            line(thresholds, 0 * thresholds, MUTED, "Treat none", dash="dot", width=1.5),
            line(
                thresholds,
                _observed(everyone, gain).centre,
                series_colour(1),
                "Treat all",
                dash="dash",
            ),
            line(thresholds, net.centre, CONTRAST, "By the model"),
        ]
        rows = [
            (
                show(own.threshold or 0),
                f"{own.patients / other.patients:.0%}",
                ranged(own, show),
                show(other.observed),
            )
            for own, other in zip(by_model, everyone, strict=True)
        ]
        return Panel(
            title,
            text=[
                f"The threshold is the least benefit that would justify {comparison.treated} over "
                f"{comparison.control}. The model treats those predicted to gain more than that. "
                "At your threshold, the highest line is the best policy, though lines within "
                "the band may differ only by chance."
            ],
            figure=figure(
                traces,
                axis(words.titled(gain, "Threshold")),
                axis(
                    "Net benefit" if gain.scale == "amount" else words.titled(gain, "Net benefit")
                ),
                340,
            ),
            table=[
                (
                    "Threshold",
                    "Treated by the model",
                    "Net benefit by the model",
                    "Of treating all",
                ),
                *rows[:: 1 + len(rows) // 8],
            ],
            notes=[
                "Net benefit is the share treated, times their observed benefit less the threshold. "
                "Treating none has 0."
            ],
        )

    def _checks(self) -> Panel:
        measures, rows = self.comparison.measures, []
        for found in self._part("overall"):
            if not found.result:
                continue
            name = _CHECKS[found.measure]
            show: words.Format = two_places
            if found.measure == "benefit":
                name, show = (
                    words.titled(measures.difference, name),
                    words.shown(measures.difference),
                )
            sound = f"{show(found.sound_lower or 0)} to {show(found.sound_upper or 0)}"
            rows.append((name, ranged(found, show), sound, _RESULTS[found.result]))
        return Panel(
            "The checks behind the verdict",
            table=[("Check", "Found", "A sound fit could give", "Result"), *rows],
            notes=[
                "What a sound fit could give allows for chance in these patients and for the fit's own uncertainty. "
                f"At most about {FALSE_ALARMS:.0%} of sound fits fail any check."
            ],
        )


def _observed(found: Sequence[Finding], measure: Measure) -> Estimates:
    centre, lower, upper = (
        measure.factor * np.array([(x.observed, x.lower, x.upper) for x in found]).T
    )
    return Estimates(centre, lower, upper, CONTRAST, "Observed")


def _expected(found: Sequence[Finding], measure: Measure) -> Floats:
    return np.asarray(measure.factor * np.array([x.expected for x in found], float))


def _beside_table(
    heading: str, names: Sequence[str], bands: Sequence[Finding], measure: Measure
) -> list[Sequence[str]]:
    show = words.shown(measure)
    rows = (
        (name, f"{found.patients:,}", show(found.expected or 0), ranged(found, show))
        for name, found in zip(names, bands, strict=True)
    )
    return [(heading, "Patients", "Predicted", words.titled(measure, "Observed")), *rows]
