"""The page benchmark's baseline: stock Shiny, with Plotly widgets updated in place.

It gets its numbers and figures from EffectLens, so only the route to the screen differs.
"""

import os

from plotly.graph_objects import FigureWidget
from shiny import App, Inputs, reactive, ui
from shinywidgets import output_widget, render_widget

import effectlens
from benchmarks.pages import CASES
from effectlens.views.controls import read_settings
from effectlens.views.page import OpenPage
from effectlens.views.pages import pages_of

case = CASES[os.environ["BENCHMARK_CASE"]]
fit = effectlens.load(case.study)


def server(input: Inputs) -> None:
    page = OpenPage(pages_of(fit)[case.page], fit, fit.study)
    first = page.update(read_settings(page.controls, {}))

    def output(name: str) -> render_widget:
        def widget() -> FigureWidget:
            return FigureWidget(first[name].figure)

        widget.__name__ = name
        return render_widget(widget)

    outputs = {name: output(name) for name in case.plots}

    @reactive.effect
    @reactive.event(input.value, ignore_init=True)
    def _() -> None:
        panels = page.update(read_settings(page.controls, {case.key: input.value()}))
        for name, each in outputs.items():
            figure = panels[name].figure
            with each.widget.batch_update():
                for trace, new in zip(each.widget.data, figure["data"], strict=True):
                    trace.x, trace.y = new["x"], new["y"]
                each.widget.layout.xaxis.range = figure["layout"]["xaxis"].get("range")


widgets = ui.layout_columns(*map(output_widget, case.plots), col_widths=6)
app = App(ui.page_fluid(ui.input_slider("value", case.label, *case.slider), widgets), server)
