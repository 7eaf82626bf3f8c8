"""The Population page's layout."""

from htmltools import TagList, tags

from ..model.fitted import Fitted
from ..views.comparison import SCALES
from ..views.controls import Controls
from .widgets import fields, grid, slot


def population_ui(_: Fitted, controls: Controls) -> TagList:
    return TagList(
        tags.div(
            grid(slot("average", fields(controls, "model")), slot("quarters")),
            slot("risks"),
            *(grid(slot(measure), slot(f"{measure}_by_risk")) for measure in SCALES),
            class_="whole",
        )
    )
