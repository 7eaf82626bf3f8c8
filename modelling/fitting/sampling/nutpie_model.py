"""A target in the form that nutpie samples."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from ..kernels.density import Target
from ..kernels.native import NativeTarget
from .target import dimensions, parameter_counts

__all__ = ["PARAMETERS", "nutpie", "nutpie_model"]

PARAMETERS = "parameters"


@contextmanager
def _deferred(name: str, *annotations: str) -> Iterator[None]:
    """Whatever imports `name` meanwhile gets a stand-in that loads it on first use.

    Naming one of the classes in `annotations` does not count as use until afterwards.
    """
    stand_in = ModuleType(name)
    vars(stand_in).update(dict.fromkeys(annotations, object))

    def withdraw() -> None:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]

    def load(attribute: str) -> object:
        withdraw()
        return getattr(import_module(name), attribute)

    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        withdraw()
        for annotation in annotations:
            delattr(stand_in, annotation)


# nutpie needs these only to convert its trace, and they take longer to load than a small fit runs.
with _deferred("arviz"), _deferred("xarray", "DataTree"):
    import nutpie


def nutpie_model(target: Target) -> Any:
    """nutpie takes C functions only through the class that it makes for a PyMC model."""
    size, count = dimensions(target), sum(parameter_counts(target))
    native = NativeTarget(target)
    return nutpie.compile_pymc.CompiledPyMCModel(
        compiled_logp_func=native.density,
        compiled_expand_func=native.expand,
        initial_point_func=lambda seed: np.random.default_rng(seed).uniform(-2, 2, size),
        user_data=native.words,
        shared_data={"target": native},  # Keeps its arrays alive for as long as the sampler is.
        shape_info=([PARAMETERS], None, [(count,)]),
        n_expanded=count,
        _n_dim=size,
        **dict.fromkeys(
            ["shared_var_keys", "logp_func", "expand_func", "_shapes", "_coords", "dims"]
        ),
    )
