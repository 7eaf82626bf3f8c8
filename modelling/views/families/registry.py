"""Each family's part of the pages."""

from ...model.stored_fit import StoredFit
from .base import FamilyViews
from .continuous import ContinuousViews
from .count import CountViews
from .ordinal import OrdinalViews
from .time_to_event import TimeViews

_VIEWS = {
    "binary": FamilyViews(),
    "time": TimeViews(),
    "continuous": ContinuousViews(),
    "ordinal": OrdinalViews(),
    "count": CountViews(),
}


def views_of(fit: StoredFit) -> FamilyViews:
    return _VIEWS[fit.family.kind]
