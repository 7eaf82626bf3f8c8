"""Keeping the slow half of a panel while a slider moves only its quick half."""

from collections import deque
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate
from weakref import WeakKeyDictionary

from ..model.stored_fit import StoredFit
from .controls import Settings
from .page import WatchedSettings

_KEPT = 12


def remembered[**Others, Result](
    work: Callable[Concatenate[StoredFit, Settings, Others], Result],
) -> Callable[Concatenate[StoredFit, Settings, Others], Result]:
    """Reuse a recent result while the arguments, and the settings that it read, are the same.

    Those settings are read again, so a page still sees what the result depends on. Visitors share
    results, which must therefore not be changed, and must not hold the fit.
    """
    recent: WeakKeyDictionary[StoredFit, deque[tuple[Hashable, dict[str, Any], Result]]]
    recent = WeakKeyDictionary()

    @wraps(work)
    def recall(
        fit: StoredFit, settings: Settings, /, *args: Others.args, **named: Others.kwargs
    ) -> Result:
        kept, given = recent.setdefault(fit, deque(maxlen=_KEPT)), (args, tuple(named.items()))
        for arguments, read, result in kept.copy():
            if arguments == given and all(settings[key] == x for key, x in read.items()):
                return result
        watched = WatchedSettings(settings)
        result = work(fit, watched, *args, **named)
        kept.appendleft((given, watched.read, result))
        return result

    return recall
