"""The HTML for a page's controls, and the slots that its panels fill."""

from collections.abc import Mapping
from itertools import count

from htmltools import Tag, TagAttrs, TagChild, tags

from ..views.controls import MAX_TEXT, Choice, Control, Number, Text

_ids = count()


def _number(value: float | None) -> str | None:
    return None if value is None else f"{value:.12g}"


def _slider(key: str, control: Number, name: str) -> Tag:
    """The typed box holds the value; the slider is another way to set it."""
    low, high = control.slider or (control.low, control.high)
    usual: TagAttrs = {}
    if control.usual:
        usual = dict(
            zip(("data-usual-low", "data-usual-high"), map(_number, control.usual), strict=True)
        )
    return tags.div(
        tags.label(control.label, for_=name),
        tags.span(
            tags.input(
                usual,
                id=name,
                type="number",
                name=key,
                value=_number(control.default),
                min=_number(control.low),
                max=_number(control.high),
                step="any",
                placeholder=control.blank,
                required=not control.blank,
            ),
            tags.span(control.unit, class_="unit") if control.unit else None,
            class_="typed",
        ),
        tags.input(
            type="range",
            min=_number(low),
            max=_number(high),
            step=_number(control.step),
            value=_number(low if control.default is None else control.default),
            aria_label=f"{control.label} slider",
        ),
        tags.span("Outside the trial's usual range", class_="unusual") if usual else None,
        class_="field number",
    )


def _select(key: str, control: Choice, name: str) -> Tag:
    options = (
        tags.option(
            label, value=value, selected=value == control.default, data_set=control.sets.get(value)
        )
        for value, label in control.options.items()
    )
    return tags.select(*options, id=name, name=key)


def fields(controls: Mapping[str, Control], *keys: str) -> list[Tag]:
    """Those of these controls that the fit has, and that offer a choice."""
    made = []
    for key in keys:
        control, name = controls.get(key), f"field{next(_ids)}"
        if isinstance(control, Number):
            made.append(_slider(key, control, name))
        elif isinstance(control, Choice) and len(control.options) > 1:
            label = tags.label(control.label, for_=name)
            made.append(tags.div(label, _select(key, control, name), class_="field choice"))
        elif isinstance(control, Text):
            box = tags.input(
                id=name,
                type="text",
                name=key,
                value=control.default,
                maxlength=MAX_TEXT,
                spellcheck="false",
            )
            made.append(tags.div(tags.label(control.label, for_=name), box, class_="field text"))
    return made


def tail_fields(controls: Mapping[str, Control], key: str) -> Tag:
    """A threshold, with its direction between its label and its value."""
    direction = controls[f"{key}_direction"]
    assert isinstance(direction, Choice)
    (threshold,) = fields(controls, f"{key}_threshold")
    select = _select(f"{key}_direction", direction, f"field{next(_ids)}")
    select.attrs["aria-label"] = direction.label
    threshold.insert(1, select)
    return threshold.add_class("tail")


def button(label: str, action: str, **attributes: str) -> Tag:
    return tags.button(label, type="button", data_action=action, **attributes)


def toolbar(*buttons: TagChild) -> Tag:
    """What can be done with an answer."""
    return tags.div(*buttons, button("Print", "print"), class_="toolbar")


def slot(name: str, *controls: TagChild, style: str = "") -> Tag:
    """Hidden until its panel arrives, so a panel that does not apply leaves no gap."""
    kinds = {"svg": "SVG", "png": "PNG", "table": "Table CSV", "draws": "Draws CSV"}
    return tags.div(
        tags.div(class_="above"),
        tags.div(*controls, class_="inline") if any(controls) else None,
        tags.div(class_="plot", role="img", hidden=True),
        tags.div(class_="below"),
        tags.div(
            *(button(label, "download", data_kind=kind) for kind, label in kinds.items()),
            class_="downloads",
        ),
        class_=f"panel {style}".strip(),
        data_slot=name,
        hidden=True,
    )


def grid(*slots: TagChild) -> Tag:
    """Hidden until one of its slots is shown."""
    return tags.div(*slots, class_="grid", hidden=True)


def drawer(title: str, hint: str, *content: TagChild) -> Tag:
    """Further panels, one click away. They are neither rebuilt nor drawn while it is shut."""
    summary = tags.summary(tags.b(title), tags.span(hint))
    return tags.details(summary, tags.div(*content, class_="stack"), class_="drawer")


def chapter(title: str) -> Tag:
    return tags.h2(title, class_="chapter")


def sidebar(title: str, *controls: TagChild) -> Tag:
    return tags.div(tags.h2(title), *controls, slot("brief", style="brief"), class_="sidebar")


def folded(title: str, *controls: TagChild) -> Tag:
    return tags.details(tags.summary(title), *controls)
