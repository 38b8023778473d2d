"""Which keys the view takes, and which it leaves to JupyterLab."""

import json

from playwright.sync_api import expect
from support.browser import until

# Every keystroke that JupyterLab binds in command mode, as it reports them itself.
COMMAND_MODE_KEYS = """() => jupyterapp.commands.keyBindings
  .filter(({selector}) => /jp-mod-commandMode|data-jp-kernel-user|data-jp-undoer/.test(selector))
  .map(({keys}) => keys)"""
# Notes commands in place of running them, so that a key that gets through is named and does no harm.
INTERCEPT = """() => {
  window.commandsRun = [];
  jupyterapp.commands.execute = async (id) => void commandsRun.push(id);
}"""


def test_no_command_mode_key_reaches_the_notebook_from_any_control(notebook, view):
    page, root = view.page, view.root
    sequences = {tuple(keys) for keys in page.evaluate(COMMAND_MODE_KEYS)}
    assert {("X",), ("D", "D"), ("0", "0"), ("ArrowDown",), ("Shift M",)} <= sequences
    strokes = [
        "+".join(f"Key{part}" if len(part) == 1 and part.isalpha() else part for part in key.split())
        for keys in sorted(sequences)
        for key in keys
        if not key.endswith("Enter")
    ]
    strokes = [stroke.replace("Ctrl", "Control").replace("Cmd", "Meta") for stroke in strokes]

    def opened(opener: str, control):
        return lambda: (control.is_visible() or view.button(opener).click(), control.focus())

    controls = {
        "the map": lambda: view.click((5, 5)),
        "a button": view.button("Lasso").click,
        "plain text": view.state.click,
        "the panel": opened("Selection", root.get_by_role("group", name="Selection details")),
        "the table": opened("Table", root.locator(".ew-table button").first),
        "the legend": opened("Colour by", view.legend.first),
        "the picker": opened("Colour by", root.get_by_role("combobox", name="Colour by")),
        "a slider": view.slider("Perplexity").focus,
        "a number box": view.number("Perplexity").focus,
        "a switch": opened("Settings", root.get_by_role("switch", name="Names on the map")),
        "a list": lambda: (view.open_data(), root.get_by_role("combobox", name="Metric").focus()),
        "the checklist": lambda: (view.open_data(), root.get_by_role("checkbox").first.focus()),
        "a button that went": lambda: (view.canvas.press("+"), view.button("Reset view").press("Enter")),
    }
    page.evaluate(INTERCEPT)
    try:
        for name, focus in controls.items():
            if name in ("the panel", "the table"):
                notebook.execute("w.selection = range(20)")
                expect(view.status_line).to_contain_text("20 selected")
            focus()
            for stroke in strokes:
                page.keyboard.press(stroke)
            assert root.evaluate("(root) => root.matches(':focus-within')"), name
            page.keyboard.press("Shift+Enter")
            # JupyterLab runs commands in order, so this one comes after any that got through.
            assert until(lambda: page.evaluate("commandsRun.splice(0)")) == ["runmenu:run"], name
    finally:
        page.evaluate("delete jupyterapp.commands.execute; getSelection().empty()")


def test_the_hints_on_the_tools_hold_and_the_host_saves_and_runs(notebook, view):
    keys = view.page.keyboard
    view.page.evaluate("getSelection().selectAllChildren(document.body)")
    view.button("Lasso").click()
    keys.press("b")
    expect(view.button("Box")).to_have_attribute("aria-pressed", "true")
    view.page.evaluate("getSelection().empty()")

    view.canvas.focus()
    keys.press("Control+s")
    until(lambda: "EmbeddingWidget(blobs()" in json.dumps(notebook.saved()), "the notebook to be saved")
    notebook.execute("first = w")
    keys.press("Shift+Enter")
    notebook.until("w is not first")
    assert notebook.value("first.selection") == []
