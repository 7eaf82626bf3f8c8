import numpy as np
import pandas as pd
import pytest

import effectlens
from effectlens.examples.catalogue import open_study
from effectlens.fitting.sampling.size import check_size
from effectlens.model.dose_model import dose_model
from tests.support.simulated import arms_data, arms_study, dose_data, dose_study


def refused(study, data):
    steps = []
    with pytest.raises(effectlens.EffectLensError, match="the limit is") as caught:
        effectlens.fit(study, data, progress=lambda step, _: steps.append(step))
    assert not steps
    return str(caught.value)


def test_fifty_arms_with_two_hundred_levels_are_refused_before_sampling():
    rng, size = np.random.default_rng(0), 20_000
    data = pd.DataFrame(
        {"arm": rng.choice(50, size), "site": rng.choice(200, size), "died": rng.random(size) < 0.3}
    )
    study = arms_study(treatment={"column": "arm"}, covariates={"site": {"kind": "category"}})
    assert "'site'" in refused(study, data)


def test_two_hundred_smooths_are_refused_before_sampling():
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 200)).round(2)).add_prefix(
        "x"
    )
    study = arms_study(covariates={name: {"kind": "smooth"} for name in numbers})
    assert 'kind = "linear"' in refused(study, arms_data(1000).join(numbers))


def test_a_hundred_drugs_and_a_placebo_are_accepted():
    trial = open_study(dose_study(), dose_data(300, drugs=tuple(f"d{n}" for n in range(100))))
    check_size(dose_model(trial), trial)
    assert len(trial.drugs) == 100
