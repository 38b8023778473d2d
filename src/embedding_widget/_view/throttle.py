"""Decides when a moving frame may be sent. The notebook's wire has no back-pressure of its own."""

MEGABYTE = 1_000_000
# Bytes a second. The start is low, since VS Code turns each byte into a number in an array, and chokes on more.
FIRST_BUDGET, LEAST_BUDGET, MOST_BUDGET = MEGABYTE, MEGABYTE // 10, 32 * MEGABYTE
LAG_LIMIT_MS = 200
# A view reports twice a second. After this long without a report it is gone, hidden, or stuck behind a running cell.
SILENCE_SECONDS = 2.5
# While a cell runs, a host may hold reports back. Frames then go on unconfirmed, at this rate and up to this total.
BLIND_BUDGET, BLIND_BYTES = 2 * MEGABYTE, 64 * MEGABYTE


class Throttle:
    """Frames that it holds back are dropped, never queued. Times are in seconds, on any one clock."""

    def __init__(self) -> None:
        self._budget: float = FIRST_BUDGET
        self._growth = 2.0  # The budget doubles until a view first falls behind.
        self._last_sent = float("-inf")
        self._last_size = 0
        self._silent_since: float | None = None
        self._unreported = 0

    def allows(self, now: float, *, cell_running: bool) -> bool:
        budget = self._budget
        if self._silent_since is not None and now - self._silent_since > SILENCE_SECONDS:
            if not cell_running or self._unreported > BLIND_BYTES:
                return False
            budget = min(budget, BLIND_BUDGET)
        return now - self._last_sent >= self._last_size / budget

    def sent(self, now: float, size: int) -> None:
        self._last_sent, self._last_size = now, size
        self._unreported += size
        if self._silent_since is None:
            self._silent_since = now

    def heard(self, lag_ms: float | None = None) -> None:
        """A message came from a view. `lag_ms` is how far behind it is, if it said so."""
        self._silent_since, self._unreported = None, 0
        if lag_ms is not None:
            if behind := lag_ms > LAG_LIMIT_MS:
                self._growth = 1.2
            factor = 0.5 if behind else self._growth
            self._budget = min(max(self._budget * factor, LEAST_BUDGET), MOST_BUDGET)
