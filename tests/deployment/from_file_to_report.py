"""A simulated trial from file to report, for an installation that has no test library."""

import effectlens
from effectlens.views.pages import pages_of

assert 'column = "died"' in effectlens.init("trial.dta")
effectlens.fit("study.toml", out="fit.nc", quick=True)
fit = effectlens.load("fit.nc")
odds_ratio = fit.summary(interval=0.99).iloc[-1]
assert odds_ratio["lower"] < 0.607 < odds_ratio["upper"] and not fit.problems
assert len(fit.predict("trial.csv")) == 7500 and "posterior" in fit.to_arviz().children
for each in (fit, *map(effectlens.load, ("colon", "smoking", "antipsychotics"))):
    assert all(each.figures(page) or each.tables(page) for page in pages_of(each))
fit.report("report.html")
