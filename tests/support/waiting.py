import threading
import time


def until(condition, timeout=120):
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.002)
    return value


def widget_threads():
    """The threads of widgets, without the shared pool's, which sleep between fits."""
    names = {thread: thread.name for thread in threading.enumerate()}
    return [thread for thread, name in names.items() if name.startswith("embedding-widget") and "pool" not in name]
