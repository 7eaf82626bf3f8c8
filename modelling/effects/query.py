"""Questions such as `ARR > 2 points and RR < 0.9`. They are parsed, never run as code."""

import operator
import re
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from itertools import pairwise
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import EffectLensError, unknown
from ..families.measures import Measure
from .bounds import BOUND, Bound, out_of_reach, read_bound

MAX_LENGTH = 200

type Query = Callable[[Mapping[str, Floats]], NDArray[np.bool_]]
"""Given each measure's draws, whether the question holds in each draw."""

_TOKEN = re.compile(rf"{BOUND.pattern}|[<>]=?|\w+|\S", BOUND.flags)
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "≤": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "≥": operator.ge,
}


def parse_query(text: str, measures: Collection[Measure]) -> Query:
    """Refuses what cannot be read, and a bound that its measure cannot reach, such as ARR > 2."""
    if len(text) > MAX_LENGTH:
        raise EffectLensError(f"A question may have at most {MAX_LENGTH} characters.")
    return _Parser(text, measures).whole()


class _Parser:
    """either: both ("or" both)*;  both: single ("and" single)*;
    single: "not" single | ["Pr"] "(" either ")" | value (comparison value)+
    """

    def __init__(self, text: str, measures: Collection[Measure]) -> None:
        self.text = text
        self.measures = {measure.key.casefold(): measure for measure in measures}
        # A measurement's own unit may follow a number, and changes nothing.
        for unit in {
            x.unit for x in measures if x.scale == "amount" and x.factor == 1 and not x.days
        }:
            text = re.sub(rf"(?<=\d)\s*{re.escape(unit)}(?!\w)", "", text) if unit else text
        self.tokens = [found[0] for found in _TOKEN.finditer(text.replace("−", "-"))][::-1]

    def whole(self) -> Query:
        query = self._either()
        if self.tokens:
            self._expected("'and', 'or' or the end")
        return query

    @property
    def _example(self) -> str:
        if "arr" in self.measures:
            return "ARR > 1 point and RR < 0.9"
        return next(f"{x.key} > {x.null:g}" for x in self.measures.values() if x.arm is None)

    def _refuse(self, reason: str) -> NoReturn:
        """A reason that ends in a suggestion needs no example."""
        example = "" if reason.endswith("?") else f". Write it like {self._example}."
        raise EffectLensError(f"Cannot read the question {self.text!r}: {reason}{example}")

    def _expected(self, wanted: str) -> NoReturn:
        found = repr(self.tokens[-1]) if self.tokens else "the end"
        self._refuse(f"expected {wanted} but found {found}")

    def _take(self, *options: str) -> bool:
        found = bool(self.tokens) and self.tokens[-1].casefold() in options
        if found:
            self.tokens.pop()
        return found

    def _either(self) -> Query:
        parts = [self._both()]
        while self._take("or", "|"):
            parts.append(self._both())
        return lambda draws: reduce(operator.or_, (part(draws) for part in parts))

    def _both(self) -> Query:
        parts = [self._single()]
        while self._take("and", "&"):
            parts.append(self._single())
        return lambda draws: reduce(operator.and_, (part(draws) for part in parts))

    def _single(self) -> Query:
        if self._take("not"):
            negated = self._single()
            return lambda draws: ~negated(draws)
        if self.tokens[-2:-1] == ["("]:
            self._take("pr", "p")
        if self._take("("):
            inner = self._either()
            if not self._take(")"):
                self._expected("')'")
            return inner
        return self._comparison()

    def _comparison(self) -> Query:
        values, tests = [self._value()], []
        while self.tokens and self.tokens[-1] in _COMPARISONS:
            tests.append(_COMPARISONS[self.tokens.pop()])
            values.append(self._value())
        if not tests:
            self._expected("<, <=, > or >=")
        for pair in pairwise(values):
            self._check(*pair)

        def holds(draws: Mapping[str, Floats]) -> NDArray[np.bool_]:
            results = (
                test(_side(left, right, draws), _side(right, left, draws))
                for test, (left, right) in zip(tests, pairwise(values), strict=True)
            )
            return np.asarray(reduce(operator.and_, results))

        return holds

    def _check(self, left: Measure | Bound, right: Measure | Bound) -> None:
        match left, right:
            case Bound(), Bound():
                self._refuse("each comparison needs a measure on one side")
            case (Measure() as measure, Bound() as bound) | (
                Bound() as bound,
                Measure() as measure,
            ):
                if reason := out_of_reach(measure, bound):
                    self._refuse(reason)

    def _value(self) -> Measure | Bound:
        """A measure or a number. Here OR is the odds ratio; between comparisons it is 'or'."""
        token = self.tokens[-1] if self.tokens else ""
        if bound := read_bound(token):
            self.tokens.pop()
            return bound
        if token.casefold() in self.measures:
            return self.measures[self.tokens.pop().casefold()]
        if token.isidentifier():
            self._refuse(unknown("measure", token, [x.key for x in self.measures.values()]))
        self._expected("a measure or a number")


def _side(
    value: Measure | Bound, other: Measure | Bound, draws: Mapping[str, Floats]
) -> Floats | float:
    if isinstance(value, Measure):
        return draws[value.key]
    assert isinstance(other, Measure)
    return value.on_scale_of(other)
