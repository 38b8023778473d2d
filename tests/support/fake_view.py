"""The browser's end of the wire, for tests that need no pixels."""

import base64
import functools
import itertools
import json
import operator

import comm
import numpy as np
import pandas as pd

from embedding_widget._view import protocol
from embedding_widget._view.messages import REQUESTS, fields_of, mismatch


def blobs(n=150, seed=0):
    """Three clusters, with a shuffled text index so that a position is never mistaken for a label."""
    rng = np.random.default_rng(seed)
    kind = np.arange(n) % 3
    frame = pd.DataFrame(rng.normal(size=(n, 5)) + 8 * np.eye(5)[kind], columns=list("abcde"))
    return frame.assign(kind=np.array(["ash", "birch", "cedar"])[kind]).set_axis([f"r{i}" for i in rng.permutation(n)])


class FakeView(comm.DummyComm):
    """Stands in for a widget's comm. It keeps the traits as a view would have them."""

    def __init__(self, *args, **kwargs):
        self.traits, self.updates, self.custom, self.faults = {}, [], [], []
        self._ids = itertools.count()
        super().__init__(*args, **kwargs)

    def publish_msg(self, msg_type, data=None, metadata=None, buffers=None, **keys):
        try:
            data = json.loads(json.dumps(data or {}, allow_nan=False))
        except (TypeError, ValueError) as fault:
            if data.get("method") != "echo_update":
                self.faults.append(fault)
            return
        if data.get("method") == "custom":
            self._check(data["content"], protocol.KernelMessage, "message")
            self.custom.append(data["content"])
        elif "state" in data and data.get("method") != "echo_update":
            for path, buffer in zip(data["buffer_paths"], buffers or [], strict=True):
                functools.reduce(operator.getitem, path[:-1], data["state"])[path[-1]] = bytes(buffer)
            for name, declared in fields_of(protocol.Traits).items():
                if name in data["state"]:
                    self._check(data["state"][name], declared, name)
            self.traits.update(data["state"])
            self.updates.append(data["state"])

    def _check(self, value, declared, path):
        """The view's types come from the declarations, so all that is sent must keep to them."""
        if problem := mismatch(value, declared, path):
            self.faults.append(problem)

    def set(self, **traits):
        """As the view does."""
        for name, value in traits.items():
            self.tell({"type": "set", "name": name, "value": value})

    def lasso(self, bits, how="replace", **fields):
        self.tell({"type": "select", "base64": base64.b64encode(bits).decode(), "how": how, **fields})

    def update(self, **traits):
        """As the host does, for `_edits` or a `jslink`."""
        self.handle_msg({"content": {"data": {"method": "update", "state": traits}}, "buffers": []})

    def tell(self, content):
        self.handle_msg({"content": {"data": {"method": "custom", "content": content}}, "buffers": []})

    def ask(self, kind, **fields):
        request = str(next(self._ids))
        self.tell({"type": kind, "id": request, **fields})
        [reply] = [message for message in self.custom if message.get("id") == request]
        if "error" in reply:
            raise LookupError(reply["error"])
        self._check(reply["result"], REQUESTS[kind].result, kind)
        return reply["result"]

    @property
    def alerts(self):
        return [message["text"] for message in self.custom if message["type"] == "alert"]

    @property
    def positions(self):
        return np.frombuffer(self.traits["_frame"], "<f4", offset=40).reshape(-1, 2)
