"""Each family's kernel."""

from types import ModuleType

from . import binary, continuous, count, ordinal, time_to_event

KERNELS: dict[str, ModuleType] = {
    "binary": binary,
    "time": time_to_event,
    "continuous": continuous,
    "ordinal": ordinal,
    "count": count,
}
