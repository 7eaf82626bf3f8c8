"""Laying a model and its data out as the arrays that the compiled density reads."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from ...arrays import Codes, Floats
from ...model.factors import ByArm
from ...model.terms import Independent, Model, Monotone, Scaled
from ...study.spec import Prior, ScalePrior
from ...study.trial import Trial
from ..kernels.density import CoefficientPriors, Geometry, Target
from ..kernels.hyperpriors import Hyperpriors, scales_from
from ..kernels.likelihood import Likelihood
from ..kernels.lookup import build_lookup, collapse
from ..kernels.whitening import Factored, Stage
from .stand_in import quadratic_stand_in

_DEGREES = {"normal": np.inf, "flat": 0.0}
_LARGEST_BLOCK = 40
_MANY_GROUPS = 40
_SCALE_STEPS = 2


@dataclass(frozen=True)
class _Nodes:
    """Which coefficients settle together, in each stage."""

    blocks: list[list[int]]
    fixed: list[int]
    groups: list[list[int]]


def dimensions(target: Target) -> int:
    order = target.geometry.hyperpriors.correlated
    correlations = max(order * (order + 1) // 2 - 1, 0)
    return len(target.geometry.hyperpriors.width) + correlations + len(target.geometry.priors.df)


def parameter_counts(target: Target) -> tuple[int, int, int]:
    """Of coefficients, scales and correlations."""
    order, scales = target.geometry.hyperpriors.correlated, len(target.geometry.hyperpriors.width)
    return len(target.geometry.priors.centre) - 1, scales, order * (order - 1) // 2


def build_target(model: Model, trial: Trial) -> Target:
    trial, _ = collapse(model, trial)
    likelihood = Likelihood(*build_lookup(model, trial))
    hyperpriors = _hyperpriors(model)
    priors, unit_of = coefficient_priors(model)

    middle = np.zeros(len(hyperpriors.width))
    typical = np.append(scales_from(hyperpriors, middle, middle.copy())[0], 1.0)
    spreads = priors.spread * typical[priors.scale]
    loading = sparse.csr_array((spreads[:-1], (np.arange(model.size), unit_of)))
    curvature, score = quadratic_stand_in(model, trial, likelihood, priors.centre[:-1], loading)
    curvature, score = np.pad(curvature, (0, 1)), np.pad(score, (0, 1))

    nodes = _nodes(model)
    blocks, fixed, groups = (
        _padded(stage, model.size) for stage in (nodes.blocks, [nodes.fixed], nodes.groups)
    )
    slots = np.append(blocks, fixed)

    def stage(coefficients: Codes, first_slot: int) -> Stage:
        units = [np.unique(unit_of[node[node < model.size]]).tolist() for node in coefficients]
        padded_units = _padded(units, len(priors.df))
        pattern = np.append(unit_of, -1)[coefficients][:, :, None] == padded_units[:, None, :]
        return Stage(
            coefficients,
            padded_units,
            pattern.astype(float),
            curvature[coefficients[:, :, None], coefficients[:, None, :]],
            score[coefficients],
            curvature[coefficients[:, :, None], slots],
            first_slot,
        )

    group_stage = stage(groups, -1)
    by_fixed = np.ascontiguousarray(group_stage.coupling[:, :, blocks.size :])
    later = [coefficient for group in nodes.groups for coefficient in group]
    if len(nodes.groups) >= _MANY_GROUPS:
        # So many groups fix their own scales, so they are integrated out once and not at every step.
        loading = _at_likely_scales(loading, later, priors.scale, unit_of, curvature, score)
        _integrate(later, np.append(np.unique(slots), -1), curvature, score, loading)
        later, by_fixed = [], by_fixed[:0]
    block_stage, fixed_stage = stage(blocks, 0), stage(fixed, blocks.size)

    # Each block's stand-in has all that follows it integrated out, at typical scales.
    later, kept = nodes.fixed + later, np.append(np.unique(blocks), -1)
    for node, coefficients in reversed(list(enumerate(blocks))):
        _integrate(later, kept, curvature, score, loading)
        block_stage.curvature[node] = curvature[np.ix_(coefficients, coefficients)]
        block_stage.coupling[node] = curvature[np.ix_(coefficients, slots)]
        block_stage.score[node], later = score[coefficients], nodes.blocks[node]
    alone = _factored(fixed_stage, spreads)
    geometry = Geometry(hyperpriors, priors, block_stage, fixed_stage, group_stage, alone, by_fixed)
    return Target(geometry, likelihood)


def _factored(stage: Stage, spreads: Floats) -> Factored:
    """As `whitening.factor` gives it, for a stage whose spreads never change."""
    loading = stage.pattern * spreads[stage.coefficients][:, :, None]
    weighted = stage.curvature @ loading
    root = np.linalg.cholesky(np.eye(loading.shape[2]) + loading.mT @ weighted)
    return Factored(loading, weighted, np.tril(np.linalg.inv(root)))


def _integrate(
    later: list[int], kept: Codes, curvature: Floats, score: Floats, loading: sparse.csr_array
) -> None:
    """Rewrite the stand-in of the `kept` coefficients, with the `later` ones integrated out."""
    own = loading[later]
    own = own[:, np.unique(own.indices)]
    precision = np.eye(own.shape[1]) + own.T @ curvature[np.ix_(later, later)] @ own
    cross = own.T @ curvature[np.ix_(later, kept)]
    solved = linalg.cho_solve(linalg.cho_factor(precision), cross)
    score[kept] -= solved.T @ (own.T @ score[later])
    curvature[np.ix_(kept, kept)] -= cross.T @ solved


def _at_likely_scales(
    loading: sparse.csr_array,
    grouped: list[int],
    scale_of: Codes,
    unit_of: Codes,
    curvature: Floats,
    score: Floats,
) -> sparse.csr_array:
    """The loading with the groups' learned scales moved toward what the stand-in says, by MacKay's rule."""
    for _ in range(_SCALE_STEPS):
        precision = np.eye(loading.shape[1]) + loading.T @ curvature[:-1, :-1] @ loading
        inverse_root = linalg.lapack.dtrtri(linalg.cholesky(precision, lower=True), lower=1)[0]
        centre = inverse_root.T @ (inverse_root @ (loading.T @ score[:-1]))
        learned, growth = 1 - (inverse_root**2).sum(axis=0), np.ones(loading.shape[1])
        for scale in set(scale_of[grouped]) - {-1}:
            units = unit_of[scale_of[:-1] == scale]
            growth[units] = np.sqrt(
                (centre[units] @ centre[units] + 1) / (learned[units].sum() + 1)
            )
        loading = sparse.csr_array(loading @ sparse.diags_array(growth))
    return loading


def _padded(lists: list[list[int]], spare: int) -> Codes:
    padded = np.full((len(lists), max(map(len, lists), default=1)), spare)
    for row, items in zip(padded, lists, strict=True):
        row[: len(items)] = items
    return padded


def _nodes(model: Model) -> _Nodes:
    blocks: dict[object, list[int]] = {}
    groups: dict[tuple[str, int], list[int]] = {}
    fixed: list[int] = []
    for term, span in zip(model.terms, model.spans, strict=True):
        coefficients = range(span.start, span.stop)
        if term.by and not isinstance(term.by, ByArm):
            for level, coefficient in zip(term.cells[0], coefficients, strict=True):
                groups.setdefault((term.by.kind, level), []).append(coefficient)
        elif isinstance(term.prior, Independent):
            fixed += coefficients
        elif isinstance(term.prior, Scaled) and term.size > _LARGEST_BLOCK:
            # A node's cost is the cube of its size. Each column's arms stay together.
            width = max(_LARGEST_BLOCK * len(term.basis.names) // term.size, 1)
            for column, coefficient in zip(term.cells[1], coefficients, strict=True):
                blocks.setdefault((span.start, column // width), []).append(coefficient)
        else:
            drug = frozenset(each for each in term.basis.inputs if each[0] == "dose")
            own = drug or term.basis.inputs - {("group", "")}
            key = own if own and term.role != "auxiliary" else span.start
            blocks.setdefault(key, []).extend(coefficients)
    return _Nodes(_packed(list(blocks.values())), fixed, list(groups.values()))


def _packed(blocks: list[list[int]]) -> list[list[int]]:
    """Every node is padded to the size of the largest, so small blocks share nodes."""
    room, nodes = max(map(len, blocks), default=0), list[list[int]]()
    for block in blocks:
        if node := next((each for each in nodes if len(each) + len(block) <= room), None):
            node += block
        else:
            nodes.append(block)
    return nodes


def _hyperpriors(model: Model) -> Hyperpriors:
    widths, degrees, simplexes = [], [], []
    for number, _ in model.scales:
        term = model.terms[number]
        # Normalised exponentials are uniform on the simplex.
        prior = term.prior.scale if isinstance(term.prior, Scaled) else ScalePrior()
        widths.append(prior.scale)
        degrees.append(prior.df if prior.family == "half_t" else 0.0)
        is_share = isinstance(term.prior, Monotone)
        simplexes.append(model.scales[number, term.scale_names[0]] if is_share else -1)
    order, lkj = 0, 1.0
    if (correlated := model.correlated) and isinstance(correlated.prior, Scaled):
        order, lkj = len(correlated.basis.names), correlated.prior.lkj or lkj
    arrays = np.array(widths, float), np.array(degrees, float), np.array(simplexes, np.intp)
    return Hyperpriors(*arrays, order, float(lkj))


def coefficient_priors(model: Model) -> tuple[CoefficientPriors, Codes]:
    """The priors, and the u behind each coefficient: a monotone term's steps share one."""
    centre, spread = np.zeros(model.size + 1), np.zeros(model.size + 1)
    scale, unit_of = np.full(model.size + 1, -1), np.empty(model.size, np.intp)
    degrees: list[float] = []
    for number, (term, span) in enumerate(zip(model.terms, model.spans, strict=True)):
        prior, units = Prior(scale=1.0), term.size
        if isinstance(term.prior, Independent):
            prior = term.prior.each
            centre[span] = prior.centre
        else:
            scale[span] = [model.scales[number, name] for name in term.scale_names]
        spread[span] = prior.scale
        if isinstance(term.prior, Monotone):
            prior, units = term.prior.step, 1
            spread[span] = prior.scale * term.size
        unit_of[span] = len(degrees) + np.arange(units)
        degrees += [_DEGREES.get(prior.family, prior.df)] * units
    return CoefficientPriors(centre, spread, scale, np.array(degrees, float)), unit_of
