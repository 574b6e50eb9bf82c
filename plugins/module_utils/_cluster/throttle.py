"""How many requests may be in flight, and when the server wants none."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator

from .._base.deadline import Deadline

_REGAIN_SECONDS = 5.0  # for each slot; trying one too many costs everyone a Retry-After


class Throttle:
    """Each 429 takes a slot away, which leaves as many as the server has room for. They come back slowly."""

    def __init__(self, concurrency: int) -> None:
        self._most = self._slots = concurrency
        self._in_flight = 0
        self._quiet_until = 0.0
        self._freed = threading.Condition()

    @contextlib.contextmanager
    def slot(self, deadline: Deadline) -> Iterator[None]:
        with self._freed:
            self._freed.wait_for(lambda: self._in_flight < self._allowed())
            self._in_flight += 1
        try:
            deadline.sleep(max(0.0, self._quiet_until - time.monotonic()))
            yield
        finally:
            with self._freed:
                self._in_flight -= 1
                self._freed.notify(max(0, self._allowed() - self._in_flight))

    def back_off(self, seconds: float) -> None:
        """Holds back every thread, not just the one that was turned away."""
        with self._freed:
            self._slots = max(1, self._allowed() - 1)
            self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    def _allowed(self) -> int:
        regained = max(0.0, time.monotonic() - self._quiet_until) // _REGAIN_SECONDS
        return min(self._most, self._slots + int(regained))
