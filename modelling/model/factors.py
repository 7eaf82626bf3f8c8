"""Factors sort patients into the levels by which a term's coefficients vary.

`codes` gives each patient's level, or -1 where the term adds nothing.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..arrays import Codes, Floats
from ..study.spec import Frozen
from ..study.trial import Rows
from .bases import Basis


class ByArm(Frozen):
    kind: Literal["arm"] = "arm"
    levels: tuple[str, ...]
    first: int
    """The first level with coefficients of its own."""
    level_of_arm: tuple[int, ...] = ()
    """In a factorial trial, each arm's level of one factor."""

    def codes(self, rows: Rows) -> Codes:
        levels: Codes = np.array(self.level_of_arm)[rows.arm] if self.level_of_arm else rows.arm
        return levels - self.first


class Trend(Frozen):
    """How the trials' baselines go with covariates of whole trials, such as the year.

    The intercepts absorb such a covariate's own coefficient, so the data say nothing of that. A trial
    with given values therefore takes its baseline from a regression of the intercepts on them.
    """

    bases: tuple[Basis, ...]
    centre: tuple[float, ...]
    loadings: tuple[tuple[float, ...], ...]
    """The bases' columns by the trials."""
    values: dict[str, tuple[float | None, ...]]
    """Each trial's own value of each covariate; None where it is missing."""

    def weights(self, rows: Rows) -> Floats:
        """Rows by trials: what to add to the trials' shares."""
        columns = np.hstack([basis.columns(rows) for basis in self.bases])
        return np.asarray((columns - self.centre) @ np.array(self.loadings))


class ByGroup(Frozen):
    kind: Literal["group"] = "group"
    levels: tuple[str, ...]
    shares: tuple[float, ...] = ()
    """If given, the average group has this mix of the groups' coefficients, and not none."""
    trend: Trend | None = None

    def codes(self, rows: Rows) -> Codes:
        return rows.group


class Split(Frozen):
    """One covariate's part in defining subgroups: cut points, or a part for each level."""

    covariate: str
    names: tuple[str, ...]
    cuts: tuple[float, ...] = ()
    part_of_level: tuple[int, ...] = ()

    def parts(self, rows: Rows) -> Codes:
        values = rows.covariates[self.covariate]
        if self.part_of_level:
            return np.array(self.part_of_level)[values.astype(np.intp)]
        bands = np.searchsorted(self.cuts, values, side="right")
        return np.where(np.isnan(values), len(self.cuts) + 1, bands)


class BySubgroup(Frozen):
    kind: Literal["subgroup"] = "subgroup"
    splits: tuple[Split, ...]
    seen: tuple[tuple[int, ...], ...]
    """The combinations of parts that several of the trial's patients had."""

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(
            ", ".join(split.names[part] for split, part in zip(self.splits, parts, strict=True))
            for parts in self.seen
        )

    def codes(self, rows: Rows) -> Codes:
        parts = np.column_stack([split.parts(rows) for split in self.splits])
        matches = (parts[:, None, :] == np.array(self.seen)).all(axis=2)
        return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)


class ByCluster(Frozen):
    """KAMILA's rule for assigning a patient, with its radial density tabulated."""

    kind: Literal["cluster"] = "cluster"
    numeric: dict[str, tuple[float, float]]
    """Each number's centre and scale."""
    centroids: tuple[tuple[float, ...], ...]
    radii: tuple[float, ...]
    log_density: tuple[float, ...]
    shares: dict[str, tuple[tuple[float, ...], ...]]
    """For each category, its levels by the clusters."""

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(f"cluster {number + 1}" for number in range(len(self.centroids)))

    def codes(self, rows: Rows) -> Codes:
        points = cluster_points(rows, self.numeric)
        radius = np.linalg.norm(points[:, None, :] - np.array(self.centroids), axis=2)
        floor = np.finfo(float).eps
        share = np.ones_like(radius)
        for name, shares in self.shares.items():
            share *= np.array(shares)[rows.covariates[name].astype(np.intp)]
        score = np.interp(radius, self.radii, self.log_density) + np.log(np.maximum(share, floor))
        return np.asarray(score.argmax(axis=1))


def cluster_points(rows: Rows, numeric: dict[str, tuple[float, float]]) -> Floats:
    """The standardised numbers that clusters are formed on."""
    columns = [
        (rows.covariates[name] - centre) / scale for name, (centre, scale) in numeric.items()
    ]
    return np.nan_to_num(np.column_stack(columns))


type Factor = Annotated[ByArm | ByGroup | BySubgroup | ByCluster, Field(discriminator="kind")]
