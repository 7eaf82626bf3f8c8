"""What the data say of whether the effect differs between patients, and with what."""

from ..model.ladder import effect_varies
from ..model.stored_fit import StoredFit
from . import words
from .controls import Settings
from .panels import Panel, Panels


def modifiers_found(fit: StoredFit) -> list[str]:
    """A sentence that names the covariates with strong evidence, if there are any."""
    strong = [x.covariate for x in fit.summaries.modifications if x.is_strong]
    if not strong:
        return []
    names = words.listed(map(fit.study.covariate_label, strong))
    which = (
        f"the {fit.family.words.effect}"
        if len(fit.record.arms) == 2
        else f"the {fit.family.words.effect} of at least one pair of arms"
    )
    return [f"There is strong evidence that {which} changes with {names}."]


def evidence_on_variation(fit: StoredFit) -> str:
    if found := modifiers_found(fit):
        return found[0]
    if effect_varies(fit.summaries.ladder, ()):
        return f"The data supports the varying {fit.family.words.effect}: it predicts the trial's outcomes better."
    which = "no other covariate" if fit.study.models.modifiers else "no covariate"
    return (
        f"The data supports the simpler model: {which} clearly changes the {fit.family.words.effect}, though "
        "that does not prove the effect is the same for all."
    )


def modification_tests(fit: StoredFit, _: Settings) -> Panels:
    study, tests = fit.study, fit.summaries.modifications
    if not tests:
        return {}
    rows = [
        (
            study.covariate_label(test.covariate)
            + (" (meta-regression)" if fit.summaries.covariates[test.covariate].of_trials else ""),
            words.fixed(test.statistic),
            str(test.degrees),
            words.significant(test.p_value, 2) if test.p_value > 1e-4 else "under 0.0001",
            "Strong" if test.is_strong else "Not strong",
        )
        for test in tests
    ]
    text = [evidence_on_variation(fit)]
    if named := [study.covariate_label(name) for name in study.models.modifiers]:
        text.append(f"Named in advance, and so interacting in every model: {words.listed(named)}.")
    return {
        "modification": Panel(
            f"Does any covariate change the {fit.family.words.effect}?",
            text=text,
            table=[("Covariate", "χ²", "Degrees of freedom", "p", "Evidence"), *rows],
            notes=[
                "Score tests, which no prior enters. Evidence is strong where it stands after "
                f"allowing for {len(tests)} test{'s' if len(tests) > 1 else ''} and for any stronger covariate."
            ],
        )
    }
