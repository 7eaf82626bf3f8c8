"""A trial from file to page, with no test library. .ci/run runs it under the lowest declared versions."""

import tempfile
from pathlib import Path

import effectlens
from effectlens.explorer.app import create_app
from effectlens.views.pages import pages_of
from tests.support.simulated import arms_data, arms_study


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), arms_data(1500)
        data.to_csv(folder / "trial.csv", index=False)
        data.to_stata(folder / "trial.dta", write_index=False)
        assert 'column = "died"' in effectlens.init(folder / "trial.dta")
        effectlens.fit(arms_study(), folder / "trial.csv", out=folder / "fit.nc", quick=True)
        fit = effectlens.load(folder / "fit.nc")
        odds_ratio = fit.summary(interval=0.99).iloc[-1]
        assert odds_ratio["lower"] < 0.607 < odds_ratio["upper"] and not fit.problems
        assert len(fit.predict(data[:3])) == 15 and "posterior" in fit.to_arviz().children
        for each in (fit, *map(effectlens.load, ("colon", "smoking", "antipsychotics"))):
            assert all(each.figures(page) or each.tables(page) for page in pages_of(each))
        fit.report(folder / "report.html")
        create_app([folder / "fit.nc"], uploads=False)
    print("The lowest declared versions work.")


if __name__ == "__main__":
    main()
