"""Everything that a fit file holds."""

from dataclasses import dataclass, field

from ..errors import EffectLensError, unknown
from ..families.endpoint import Endpoint
from ..families.registry import AnyFamily
from ..python_values import as_python
from ..study.spec import Frozen, Study
from .posterior import Diagnostics, Posterior, Stored
from .summaries import Summaries


class Record(Frozen):
    """What was fitted, to what, and how to do it again."""

    study: Study
    arms: tuple[str, ...]
    """The reference first. A factorial trial's margins follow its combinations."""
    drugs: tuple[str, ...]
    groups: tuple[str, ...]
    default_model: str
    excluded: dict[str, int | None]
    """Patients with no outcome, by arm; None for a few."""
    unconnected: tuple[str, ...] = ()
    """Arms or drugs that no chain of trials compares with the reference."""
    notes: tuple[str, ...]
    seed: int
    data_hash: str
    versions: dict[str, str]


@dataclass(frozen=True, repr=False, eq=False)
class StoredFit:
    record: Record
    summaries: Summaries
    models: dict[str, Posterior]
    further: tuple[tuple[Posterior, Posterior], ...] = ()
    """Each further outcome: among all patients, and among those spared every earlier one."""
    averaged: Stored | None = None
    """Sample-averaged differences: curves by subgroups by times or levels by mesh doses by draws."""
    averages: dict[str, Stored] = field(default_factory=dict)
    """For the models that pages use, the whole trial as one patient: arms by `Predictor.packed`."""

    def __repr__(self) -> str:
        return f"<Fit of {self.study.title!r}, with models {', '.join(self.models)}>"

    @property
    def study(self) -> Study:
        return self.record.study

    @property
    def family(self) -> AnyFamily:
        return self.posterior().model.family

    def endpoint(self, at: float | str | None = None) -> Endpoint:
        """The outcome at the time or level `at`, or at the study's own."""
        return Endpoint.of(self.family, self.study.outcome, as_python(at))

    def posterior(self, model: str | None = None) -> Posterior:
        """The terms and draws of the `model` with this name, or of the default one."""
        name = model or self.record.default_model
        if name not in self.models:
            raise EffectLensError(unknown("model", name, self.models))
        return self.models[name]

    @property
    def diagnostics(self) -> dict[str, Diagnostics]:
        """Of every sampler run that some result rests on."""
        found = {ladder_step.name: ladder_step.diagnostics for ladder_step in self.summaries.ladder}
        found |= {name: posterior.diagnostics for name, posterior in self.models.items()}
        found |= {f"{item.name} priors": item.diagnostics for item in self.summaries.sensitivity}
        if rival := self.posterior().rival:
            found["competing events"] = rival.diagnostics
        for outcome, (overall, spared) in zip(
            self.study.further_outcomes, self.further, strict=True
        ):
            found[outcome.name] = overall.diagnostics
            found[f"{outcome.name}, alone"] = spared.diagnostics
        return found

    @property
    def problems(self) -> list[str]:
        """Why the fit is not to be trusted; empty where it passed every check."""
        return [
            f"{name}: {problem}"
            for name, diagnostics in self.diagnostics.items()
            for problem in diagnostics.problems
        ]
