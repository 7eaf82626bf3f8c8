"""A page's controls, described once: to draw them, and to check what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import floor, log10
from typing import Any

from ..errors import EffectLensError, unknown
from ..figures.distributions import Tail
from ..python_values import as_python
from ..study.spec import as_label

MAX_TEXT = 200
MAX_KEPT = 8


@dataclass(frozen=True)
class Number:
    label: str
    default: float | None
    low: float
    high: float
    step: float
    unit: str = ""
    blank: str | None = None
    """What an empty box means, where it may be empty."""
    usual: tuple[float, float] | None = None
    """Values outside this range are marked."""
    slider: tuple[float, float] | None = None
    """The slider's ends, where more can be typed than dragged to."""

    def read(self, value: object) -> float | None:
        if value is None and self.blank:
            return None
        if isinstance(value, int | float) and self.low <= value <= self.high:
            return float(value)
        raise EffectLensError(f"{self.label} must be a number from {self.low:g} to {self.high:g}.")


@dataclass(frozen=True)
class Choice:
    label: str
    default: str
    options: Mapping[str, str]
    """Each value's label."""
    sets: Mapping[str, int] = field(default_factory=dict)
    """For arms: which set of comparable ones each is in."""

    def read(self, value: object) -> str:
        label = as_label(value)  # A level may be named by a number.
        if isinstance(label, str) and label in self.options:
            return label
        raise EffectLensError(f"{self.label}: {unknown('choice', str(value)[:40], self.options)}")


@dataclass(frozen=True)
class Text:
    label: str
    default: str

    def read(self, value: object) -> str:
        if isinstance(value, str) and len(value) <= MAX_TEXT:
            return value
        raise EffectLensError(f"{self.label} must be text of at most {MAX_TEXT} characters.")


@dataclass(frozen=True)
class Kept:
    """Named copies of some other controls' values. One that is invalid is kept as its error."""

    label: str
    controls: Mapping[str, Control]
    default: tuple[()] = ()

    def read(self, value: object) -> dict[str, dict[str, Any] | str]:
        kept = {} if value == () else value
        if not isinstance(kept, dict) or len(kept) > MAX_KEPT:
            raise EffectLensError(f"At most {MAX_KEPT} patients can be kept.")
        names = Text("A patient's name", "")
        return {names.read(name): self._one(each) for name, each in kept.items()}

    def _one(self, given: object) -> dict[str, Any] | str:
        try:
            return read_settings(self.controls, given)
        except EffectLensError as error:
            return str(error)


type Control = Number | Choice | Text | Kept
type Controls = dict[str, Control]
type Settings = Mapping[str, Any]


def read_settings(controls: Mapping[str, Control], given: object) -> dict[str, Any]:
    """Checked values for every control, with defaults for those not given."""
    if not isinstance(given, Mapping):
        raise EffectLensError("The page's settings could not be read. Reload the page.")
    for key in given.keys() - controls.keys():
        raise EffectLensError(unknown("setting", str(key)[:40], controls))
    values = as_python(given)
    return {
        key: control.read(values.get(key, control.default)) for key, control in controls.items()
    }


def round_step(span: float, steps: int = 100) -> float:
    """A power of ten that cuts `span` into at least half as many steps as asked for."""
    return float(10 ** floor(log10(2 * span / steps)))


def choice_of(label: str, options: Sequence[str], default: int = 0) -> Choice:
    return Choice(label, options[default], {option: option for option in options})


def interval_control(default: float) -> Number:
    return Number("Interval", 100 * default, 50, 99, 1, "%")


def tail_controls(key: str, threshold: Number, above: bool) -> Controls:
    """A threshold and a direction, which `tail_of` reads back."""
    directions = {"above": "above", "below": "below"}
    direction = Choice(f"{threshold.label}: direction", "above" if above else "below", directions)
    return {f"{key}_direction": direction, f"{key}_threshold": threshold}


def tail_of(settings: Settings, key: str) -> Tail:
    return Tail(settings[f"{key}_threshold"], settings[f"{key}_direction"] == "above")
