"""The same terms as a plain PyMC model: for extending by hand, and for checking the fast path."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...model.terms import Independent, Model, Monotone, Scaled, Term
from ...study.coding.frequencies import as_patients
from ...study.spec import Prior
from ...study.trial import Trial
from ..kernels.families.registry import KERNELS
from ..kernels.lookup import cells_of


def plain_model(model: Model, trial: Trial) -> Any:
    """A dense design and non-centred coefficients, gathered in the variable `beta`.

    Any learned scales are gathered in `sigma`, and any correlations in `rho`, as in a fit.
    """
    trial = as_patients(trial)
    design, used = model.design(trial.rows)
    (cell, carriers), (profiles, own) = cells_of(model, trial.rows), model.auxiliary_design
    by_cell = np.tensordot(carriers, profiles, 1)
    with pm.Model() as plain:
        parts = [_coefficients(f"term{number}", term) for number, term in enumerate(model.terms)]
        beta = pm.Deterministic("beta", pt.concatenate(parts))
        if scales := [x for x in plain.free_RVs if x.name.endswith(("_scale", "_shares"))]:
            pm.Deterministic("sigma", pt.concatenate(scales))
        eta = pt.dot(np.ascontiguousarray(design), beta[used])
        auxiliary = pt.tensordot(by_cell, beta[own], 1) if len(own) else pt.zeros(by_cell.shape[:2])
        KERNELS[model.family.kind].observe(model.family, trial.response, eta, auxiliary, cell)
    return plain


def _fixed(name: str, prior: Prior, centre: float, size: int) -> Any:
    if prior.family == "flat":
        return pm.Flat(name, shape=size)
    if prior.family == "student_t":
        return pm.StudentT(name, nu=prior.df, mu=centre, sigma=prior.scale, shape=size)
    return pm.Normal(name, mu=centre, sigma=prior.scale, shape=size)


def _coefficients(name: str, term: Term) -> Any:
    if isinstance(term.prior, Independent):
        return _fixed(name, term.prior.each, term.prior.each.centre, term.size)
    if isinstance(term.prior, Monotone):
        shares = pm.Dirichlet(f"{name}_shares", np.ones(term.size))
        return _fixed(name, term.prior.step, 0.0, 1)[0] * term.size * shares
    return _scaled(name, term, term.prior)


def _scaled(name: str, term: Term, prior: Scaled) -> Any:
    names = list(dict.fromkeys(term.scale_names))
    if prior.scale.family == "exponential":
        scales = pm.Exponential(f"{name}_scale", scale=prior.scale.scale, shape=len(names))
    else:
        scales = pm.HalfStudentT(
            f"{name}_scale", nu=prior.scale.df, sigma=prior.scale.scale, shape=len(names)
        )
    units = pm.Normal(name, shape=term.size)
    if prior.lkj:
        order = len(term.basis.names)
        # Bartlett's form: LKJCholeskyCov ties the correlations to the scales, and does not mix.
        below = np.tril_indices(order, -1)
        degrees = order + 2 * prior.lkj - 1 - np.arange(order)
        root = pt.diag(pt.sqrt(pm.ChiSquared(f"{name}_diagonal", degrees)))
        root = root[below].set(pm.Normal(f"{name}_below", shape=len(below[0])))
        root /= pt.sqrt((root**2).sum(axis=1, keepdims=True))
        pm.Deterministic("rho", (root @ root.T)[below])
        units = (units.reshape((-1, order)) @ root.T).ravel()
    return scales[np.array([names.index(scale) for scale in term.scale_names])] * units
