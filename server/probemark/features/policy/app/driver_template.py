"""Enters cases into a generated application with Textual's Pilot, and reads its screen.

probemark lays this text beside the application, in the sandbox alone, and never imports it. It keeps to Python 3.9.
"""

from __future__ import annotations

import importlib
import sys
from typing import Any

from textual.geometry import Region
from textual.pilot import Pilot
from textual.widget import Widget
from textual.widgets import Checkbox, Input, Select

WIDTH, ROWS_FOR_ANSWER, ROWS_PER_FIELD = 100, 60, 6
LONGEST_TOLD = 200

Screen = dict[str, Any]  # What `driving.Expectation` has.


async def drive(application: str, function_module: str, screens: list[Screen]) -> tuple[int, str, str, str] | None:
    """The first difference: the number of its case, the part of the screen, what is wanted, and what is shown."""
    form, names = importlib.import_module(application).make_form(), vars(importlib.import_module(function_module))
    height = ROWS_FOR_ANSWER + ROWS_PER_FIELD * len(screens[0]["entries"])
    _skip_waiting_for_idleness()
    form.animation_level = "none"
    async with form.run_test(size=(WIDTH, height)) as pilot:
        for entry in form.query(Input):
            entry.cursor_blink = False
        await pilot.pause()
        for number, screen in enumerate(screens):
            await _enter(pilot, screen["entries"])
            wanted = {**screen["texts"], **_result(screen, names)}
            difference = _difference(pilot, wanted)
            if not difference and screen["confirmed"]:
                form.query_one("#confirm").focus()
                await pilot.press("enter")
                await pilot.pause()
                difference = _difference(pilot, {**wanted, "outcome": screen["confirmed"], "confirm": ""})
            if difference:
                return (number, *difference)
    return None


def _skip_waiting_for_idleness() -> None:
    """Pilot sleeps until little processor time passes. The sandbox's clock moves only when all work is done anyway."""
    if waiting := sys.modules.get("textual._wait"):
        vars(waiting)["process_time"] = lambda: 0.0


async def _enter(pilot: Pilot[None], entries: list[Any]) -> None:
    """Fills in the fields that are on the screen, and then those that have appeared."""
    widgets: list[Any] = list(pilot.app.query(".entry"))
    for _ in widgets:
        wrong = [index for index, widget in enumerate(widgets) if widget.value != entries[index]["value"]]
        if not (shown := [index for index in wrong if widgets[index].parent.display]):
            return
        with pilot.app.batch_update():  # Or the screen is drawn after each key.
            for index in shown:
                if widgets[index].parent.display:
                    widgets[index].focus(scroll_visible=False)
                    await pilot.press(*_keys(widgets[index], **entries[index]))
        await pilot.pause()


def _keys(widget: Any, value: Any, choices: list[str]) -> list[str]:
    if isinstance(widget, Checkbox):
        return ["space"]
    if isinstance(widget, Select):
        moves = choices.index(value) - (choices.index(widget.value) if widget.value in choices else -1)
        return ["enter", *["down" if moves > 0 else "up"] * abs(moves), "enter"]
    return ["end", "ctrl+u", *value] if widget.value else list(value)


def _result(screen: Screen, names: dict[str, Any]) -> dict[str, str]:
    """What the result's line must say. The call is the one that the sweep has held to the policy."""
    if not screen["call"]:
        return {}
    scope = dict(names)
    exec(screen["setup"], scope)
    try:
        text = f"Result: {eval(screen['call'], scope)}"
    except Exception as error:
        text = f"Raises {type(error).__name__}"
    return {"result": "".join(item if item.isprintable() else ascii(item)[1:-1] for item in text)}


def _difference(pilot: Pilot[None], wanted: dict[str, str]) -> tuple[str, str, str] | None:
    for part, text in wanted.items():
        widgets = pilot.app.query(".label" if part == "fields" else f"#{part}")
        shown = " ".join(" ".join(map(_text_on, widgets)).split())
        if shown.replace(" ", "") != "".join(text.split()):  # A long text is wrapped.
            return part, text[:LONGEST_TOLD], shown[:LONGEST_TOLD]
    return None


def _text_on(widget: Widget) -> str:
    """The characters that are drawn inside a widget. One that is hidden has no room for any."""
    lines = widget.render_lines(Region(0, 0, *widget.region.size))
    inside = widget.content_region.translate(-widget.region.offset)
    return " ".join(line.crop(inside.x, inside.right).text for line in lines[inside.y : inside.bottom])
