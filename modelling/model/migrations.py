"""Bringing the JSON of an older fit file up to the current format."""

from collections.abc import Callable
from typing import Any

type Json = dict[str, Any]


def _summaries_from_1(summaries: Json) -> None:
    """Format 1 kept no lowest or commonest dose; its percentiles of doses stand in for them.

    Nor did it keep the sizes and crude rates that follow from its counts of events.
    """
    bands = (each for seen in summaries["covariates"].values() for each in seen["by_outcome"])
    for count in (*summaries["by_arm"], *bands):
        is_known = None not in (count["events"], count["others"])
        count["patients"] = count["events"] + count["others"] if is_known else None
        count["crude"] = count["events"] / count["patients"] if count["patients"] else None
    for exposure in (summaries["dose"] or {}).get("exposures", {}).values():
        exposure["is_linear_beyond"] = True
        percentiles = exposure["percentiles"]
        middle_first = sorted(
            enumerate(percentiles), key=lambda x: abs(x[0] - len(percentiles) // 2)
        )
        exposure["most_studied"] = max((dose for _, dose in middle_first), key=percentiles.count)
        exposure["smallest_by_subgroup"] = [percentiles[0]] * len(exposure["largest_by_subgroup"])


_STEPS: dict[tuple[int, str], Callable[[Json], None]] = {(1, "summaries"): _summaries_from_1}
"""By the format that a step starts from, and the attribute that it changes."""


def migrate(content: Json, attribute: str, version: int) -> None:
    """Change one attribute's content in place, from format `version` to the current one."""
    for (start, name), step in _STEPS.items():
        if start >= version and name == attribute:
            step(content)
