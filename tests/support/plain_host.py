"""A small page that stands in for a host that cannot be run here. The widget lives in the test's own process."""

import threading
from collections import deque

from ipywidgets.widgets.widget import _remove_buffers
from playwright.sync_api import Page

from .fake_view import FakeView
from .map_view import MapView

# Buffers travel as arrays of numbers, as they do in VS Code.
MOUNT = """async ({code, styles, hostStyles, first}) => {
  document.head.append(Object.assign(document.createElement("style"), {textContent: hostStyles + styles}));
  const [traits, listeners] = [{}, []];
  let unsaved = {};
  const emit = (name, value) => listeners.filter(([its]) => its === name).forEach(([, hear]) => hear(value));
  function receive({content, state, buffer_paths, buffers}) {
    if (content) return emit("msg:custom", content);
    buffer_paths.forEach((path, i) => {
      const owner = path.slice(0, -1).reduce((inner, key) => inner[key], state);
      owner[path.at(-1)] = new DataView(Uint8Array.from(buffers[i]).buffer);
    });
    Object.assign(traits, state);
    for (const name in state) emit(`change:${name}`);
  }
  const toKernel = (message) => window.toKernel(message).then((messages) => messages.forEach(receive));
  const model = {
    get: (name) => traits[name],
    set(name, value) { traits[name] = unsaved[name] = value; },
    save_changes() { toKernel({state: unsaved}); unsaved = {}; },
    send: (content) => void toKernel({content}),
    on: (name, hear) => listeners.push([name, hear]),
    off() {},
  };
  receive(first);
  setInterval(() => toKernel({}), 40);
  const module = await import(URL.createObjectURL(new Blob([code], {type: "text/javascript"})));
  module.default.render({model, el: document.querySelector("#output")});
}"""


class Wire(FakeView):
    """Holds the kernel's messages until the page fetches them."""

    drops_pushes = False

    def __init__(self, *args, **kwargs):
        self.outbox, self.delivered = deque(), []
        super().__init__(*args, **kwargs)

    def publish_msg(self, msg_type, data=None, metadata=None, buffers=None, **keys):
        is_push = threading.current_thread() is not threading.main_thread()
        if (data or {}).get("method") in ("update", "custom") and not (is_push and self.drops_pushes):
            self.outbox.append({**data, "buffers": [list(bytes(buffer)) for buffer in buffers or []]})
            self.delivered += data.get("state", {}).keys() | {path[0] for path in data.get("buffer_paths", [])}

    def exchange(self, message):
        if "content" in message:
            self.tell(message["content"])
        self.update(**message.get("state", {}))
        return [self.outbox.popleft() for _ in range(len(self.outbox))]


def show(page: Page, widget, host_styles: str = "") -> MapView:
    """The widget's comm must be a `Wire`."""
    state, paths, buffers = _remove_buffers(widget.get_state())
    first = {"state": state, "buffer_paths": paths, "buffers": [list(buffer) for buffer in buffers]}
    widget.comm.outbox.clear()
    page.expose_function("toKernel", widget.comm.exchange)
    page.goto('data:text/html,<div id="output"></div>')
    page.evaluate(MOUNT, {"code": widget._esm, "styles": widget._css, "hostStyles": host_styles, "first": first})
    return MapView(page.locator(".embedding-widget"))
