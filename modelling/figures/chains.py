"""Pictures of how the sampler behaved."""

import numpy as np

from ..arrays import Floats
from ..model.posterior import MAX_RHAT
from .theme import CONTRAST, Figure, axis, figure, line, markers, rule, series_colour, tint

_RANK_BINS = 20


def trace_plot(chains: Floats, title: str) -> Figure:
    traces = [
        line(np.arange(len(chain)), chain, tint(series_colour(n), 0.6), f"Chain {n + 1}", width=1)
        for n, chain in enumerate(chains)
    ]
    return figure(traces, axis("Draw"), axis(title, automargin=True))


def rank_plot(chains: Floats) -> Figure:
    bins = chains.ravel().argsort().argsort().reshape(chains.shape) * _RANK_BINS // chains.size
    middles, even = (np.arange(_RANK_BINS) + 0.5) * 100 / _RANK_BINS, chains.shape[1] / _RANK_BINS
    traces = [
        line(
            middles,
            np.bincount(row, minlength=_RANK_BINS),
            series_colour(n),
            f"Chain {n + 1}",
            shape="hvh",
            width=1.5,
        )
        for n, row in enumerate(bins)
    ]
    y = axis("Draws", range=[0, max(2 * even, *(max(trace["y"]) for trace in traces))])
    return figure(traces, axis("Rank among all draws (%)"), y, shapes=[rule(y=even, dash="dot")])


def convergence_plot(rhat: Floats, ess_ratio: Floats) -> Figure:
    dots = markers(ess_ratio, rhat, tint(CONTRAST, 0.6), size=7)
    x = axis("Bulk effective draws per draw", rangemode="tozero")
    return figure([dots], x, axis("R-hat", automargin=True), shapes=[rule(y=MAX_RHAT, dash="dot")])
