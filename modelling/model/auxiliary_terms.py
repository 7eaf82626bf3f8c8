"""The terms of a family's own parameters, such as its baseline hazard, and the model that they complete."""

from collections.abc import Iterable

from ..families.base import Profile
from ..families.registry import family_of
from ..study.factorial import margins
from ..study.spec import Prior, Priors
from ..study.trial import Trial
from .bases import Auxiliary, Basis, Constant
from .terms import Independent, Model, Scaled, Term


def completed(trial: Trial, terms: Iterable[Term], treatment: Basis) -> Model:
    """The model whose linear predictor is `terms`. Auxiliary parameters may differ by `treatment`."""
    family = family_of(trial)
    profiles = (each for each in family.profiles if each.loadings.size)
    own = (_term(profile, trial.study.priors, treatment) for profile in profiles)
    weights = [margin.weights for margin in margins(trial.study.treatment)]
    return Model.model_validate({"terms": (*terms, *own), "family": family, "margins": weights})


def _term(profile: Profile, priors: Priors, treatment: Basis) -> Term:
    basis = Auxiliary(
        name=profile.name,
        carrier=treatment if profile.by_treatment else Constant(),
        loadings=profile.loadings.tolist(),
        prior_key=profile.prior,
    )
    given = getattr(priors, profile.prior)
    if isinstance(given, Prior):
        return Term(role="auxiliary", basis=basis, prior=Independent(each=given))
    learned = Scaled(scale=given, scale_of_column=(profile.name,) * len(basis.names))
    return Term(role="auxiliary", basis=basis, prior=learned)
