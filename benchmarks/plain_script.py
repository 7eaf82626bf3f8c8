"""The baseline for a small fit as a whole command: a plain PyMC script, compile included."""

import sys

import arviz
import pandas as pd
import pymc as pm

data = pd.read_csv(sys.argv[1])
design = pd.get_dummies(
    data[["rx", "age", "risk", "gender", "sod", "pep"]], drop_first=True, dtype=float
)
design[["age", "risk"]] = design[["age", "risk"]].apply(lambda x: (x - x.mean()) / x.std())
with pm.Model():
    log_odds = pm.Normal("intercept", 0, 5) + design.to_numpy() @ pm.Normal(
        "beta", 0, 1.5, shape=design.shape[1]
    )
    pm.Bernoulli("outcome", logit_p=log_odds, observed=data["outcome"] == "1_yes")
    trace = pm.sample(1000, chains=4, nuts_sampler="nutpie", random_seed=1, progressbar=False)
print(arviz.summary(trace))
trace.to_netcdf(sys.argv[2], engine="h5netcdf")
