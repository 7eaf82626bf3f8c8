"""Controls for a patient's covariates, and the patient that they describe."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Floats
from ..effects.limits import allowed_range
from ..figures.theme import round_range
from ..model.stored_fit import StoredFit
from ..study.trial import Rows
from . import words
from .controls import Choice, Controls, Number, Settings, round_step

_PREFIX = "patient."


def covariate_key(name: str) -> str:
    """A covariate may have any name, so its key is kept apart from the other controls'."""
    return _PREFIX + name


def covariate_controls(fit: StoredFit, example: Mapping[str, float | str]) -> Controls:
    """Starting from `example`, and typical in whatever it leaves out."""
    controls: Controls = {}
    for name, covariate in fit.study.covariates.items():
        seen, label = fit.summaries.covariates[name], fit.study.covariate_label(name)
        label += " (of whole trials: a meta-regression)" if seen.of_trials else ""
        if not covariate.is_numeric:
            options = {level: covariate.labels.get(level, level) for level in covariate.levels}
            level = str(example.get(name, covariate.levels[int(seen.typical)]))
            controls[covariate_key(name)] = Choice(label, level, options)
            continue
        span = (seen.high - seen.low) or max(abs(seen.typical), 1)
        step = max(round_step(span), float(seen.whole_numbers))
        below = max(seen.low - span / 10, 0) if seen.low >= 0 else seen.low - span / 10
        low, high = covariate.limits or round_range(below, seen.high + span / 10)
        least, most = allowed_range(fit, name)
        if covariate.transform == "log" and low <= 0:
            step = low = min(step, round_step(seen.low, 2))
        low, high = max(low, least), min(high, most)
        coarse = max(step, round_step(span, 20))
        typical = float(f"{round(seen.typical / coarse) * coarse:.10g}")
        controls[covariate_key(name)] = Number(
            label,
            float(example.get(name, min(max(typical, low), high))),
            least,
            most,
            step,
            covariate.unit or "",
            blank="not recorded" if seen.has_missing else None,
            usual=(seen.low, seen.high),
            slider=(low, high),
        )
    return controls


def example_settings(fit: StoredFit) -> dict[str, Settings]:
    """The study file's example patients."""
    return {
        name: {key: control.default for key, control in covariate_controls(fit, values).items()}
        for name, values in fit.study.patients.items()
    }


def coded(
    fit: StoredFit, settings: Settings, names: Sequence[str] | None = None
) -> dict[str, float]:
    """The settings' covariates as the model takes them."""
    values = {}
    for name in fit.study.covariates if names is None else names:
        value, levels = settings[covariate_key(name)], fit.study.covariates[name].levels
        values[name] = float(levels.index(value)) if levels else np.nan if value is None else value
    return values


def rows_of(values: Mapping[str, float], varied: Mapping[str, Floats] | None = None) -> Rows:
    """One patient; or a copy of them for each value of the covariate in `varied`."""
    count = max(map(len, (varied or {}).values()), default=1)
    return Rows.of(count, {n: np.full(count, v) for n, v in values.items()} | dict(varied or {}))


def sweep(fit: StoredFit, name: str, count: int = 31) -> tuple[Floats, list[str]]:
    """A number's values over the trial's usual range, or a category's levels with their labels."""
    covariate, seen = fit.study.covariates[name], fit.summaries.covariates[name]
    if covariate.is_numeric:
        return np.linspace(seen.low, seen.high, count), []
    labels = [covariate.labels.get(level, level) for level in covariate.levels]
    return np.arange(len(labels), dtype=float), labels


def axis_title(fit: StoredFit, name: str) -> str:
    unit = fit.study.covariates[name].unit
    return fit.study.covariate_label(name) + (f" ({unit})" if unit else "")


def value_text(fit: StoredFit, settings: Settings, name: str) -> str:
    covariate, value = fit.study.covariates[name], settings[covariate_key(name)]
    if not covariate.is_numeric:
        return str(covariate.labels.get(value, value))
    return "not recorded" if value is None else words.plain(value)
