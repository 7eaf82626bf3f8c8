"""A measure is one number about two arms, with all that is needed to ask for it and to show it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import floor, inf, log10
from types import SimpleNamespace
from typing import Any, Literal, cast

from ..arrays import Floats

type Draws = dict[str, Floats]
"""Each measure's values by its key. The last axis runs over the posterior's draws."""


@dataclass(frozen=True)
class Measure:
    key: str
    """Its name in commands, files and questions."""
    name: str
    compute: Callable[[Any, Any], Floats]
    """From the treated arm's expected values and the control's."""
    scale: Literal["share", "ratio", "amount"]
    """A probability or a difference of two; a ratio; or a number in `unit`."""
    arm: Literal["control", "treated"] | None = None
    """The arm that it describes. A contrast has none."""
    null: float = 0.0
    """A contrast's value where the arms do not differ."""
    better: int = 1
    """1 if higher values favour the treated arm, and -1 if lower ones do."""
    reach: tuple[float, float] = (-inf, inf)
    """The values that it can take."""
    unit: str = ""
    factor: float = 1.0
    """What its values are multiplied by to be in `unit`."""
    size: float = 1.0
    """How large a difference in an amount might be, in `unit`. It sets digits and sliders."""
    days: float | None = None
    """For a length of time, the days in one of its values, if that is known."""
    is_costly: bool = False
    """Too slow to work out for each of a large trial's patients."""

    @property
    def decimals(self) -> int:
        return max(2 - floor(log10(2 * self.size)), 0)


@dataclass(frozen=True)
class Measures(Mapping[str, Measure]):
    """A family's measures, in order: each arm's level, their difference, then any others."""

    listed: tuple[Measure, ...]

    def __getitem__(self, key: str) -> Measure:
        return {measure.key: measure for measure in self.listed}[key]

    def __iter__(self) -> Iterator[str]:
        return (measure.key for measure in self.listed)

    def __len__(self) -> int:
        return len(self.listed)

    @property
    def control(self) -> Measure:
        return self.listed[0]

    @property
    def treated(self) -> Measure:
        return self.listed[1]

    @property
    def difference(self) -> Measure:
        return self.listed[2]

    def difference_of[T: (float, Floats)](self, treated: T, control: T) -> T:
        """Of two arms' levels, in the direction that `difference` has."""
        arms = SimpleNamespace(level=treated), SimpleNamespace(level=control)
        difference: Any = self.difference.compute(*arms)
        return cast(T, difference)

    @property
    def contrasts(self) -> list[Measure]:
        return [measure for measure in self.listed if measure.arm is None]


def of_each_arm(
    stem: str, name: str, value: Callable[[Any], Floats], **shown: Any
) -> tuple[Measure, Measure]:
    """The measures `stem`_control and `stem`_treated."""
    return (
        Measure(f"{stem}_control", name, lambda _, arm: value(arm), arm="control", **shown),
        Measure(f"{stem}_treated", name, lambda arm, _: value(arm), arm="treated", **shown),
    )


def ratio(key: str, name: str, value: Callable[[Any], Floats], harmful: bool) -> Measure:
    """The treated arm's value over the control's."""
    return Measure(
        key,
        name,
        lambda treated, control: value(treated) / value(control),
        "ratio",
        null=1.0,
        better=-1 if harmful else 1,
        reach=(0, inf),
    )


def risk_measures(harmful: bool) -> tuple[Measure, ...]:
    """For an outcome that is an event, from expected values with a `level` and `odds`."""
    percent: dict[str, Any] = {"scale": "share", "factor": 100.0}
    name = "Risk" if harmful else "Chance"
    return (
        *of_each_arm("risk", name, lambda arm: arm.level, reach=(0, 1), unit="%", **percent),
        Measure(
            "ARR",
            "Absolute risk reduction",
            lambda treated, control: control.level - treated.level,
            better=1 if harmful else -1,
            reach=(-1, 1),
            unit="points",
            **percent,
        ),
        ratio("RR", "Risk ratio", lambda arm: arm.level, harmful),
        ratio("OR", "Odds ratio", lambda arm: arm.odds, harmful),
    )
