"""Live progress that a log can bear: at most one count line every few seconds, and each cause once."""

from __future__ import annotations

from collections.abc import Callable

from .._base.deadline import Deadline
from .._base.words import clip, one_line, some
from .model import Cause, Item, Status
from .secrets import Redactor

_QUIET_START = 1.5  # a task that is over by then prints nothing
_HEARTBEAT = 60.0
_CAUSES_AT_ONCE = 3


class Progress:
    def __init__(self, emit: Callable[[str], None] | None, deadline: Deadline, redactor: Redactor) -> None:
        self._emit, self._deadline, self._redactor = emit, deadline, redactor
        self.items: list[Item] = []
        self._line, self._said_at = "", 0.0
        self._told: set[str] = set()
        self._told_at = 0.0

    def writing(self) -> None:
        if self._due():
            self._count(f"{sum(item.action is not None for item in self.items)}/{len(self.items)} done")

    def waiting(self, pending: list[Item], goal: str = "ready") -> None:
        if pending and self._due():
            done = sum(item.status is Status.READY for item in self.items)
            names = [
                f"{item.ref} ({self._short(item)})" if self._short(item) else str(item.ref) for item in pending[:2]
            ]
            rest = f" and {len(pending) - 2} more" if len(pending) > 2 else ""
            self._count(f"{done}/{len(self.items)} {goal}; waiting for {some(names)}{rest}")

    def causes(self, causes: list[tuple[Cause, list[Item]]]) -> None:
        elapsed = self._deadline.elapsed
        new = [(cause, items) for cause, items in causes if not cause.vague and cause.identity not in self._told]
        if new and elapsed >= max(_QUIET_START, self._told_at + 1):
            for cause, items in new[:_CAUSES_AT_ONCE]:
                held = f" (holds up {len(items)} objects)" if len(items) > 1 else ""
                log = f" Its log ends: {cause.log[-1]}" if cause.log else ""
                self._say(f"cause: {cause.text}{log}{held}")
            if len(new) > _CAUSES_AT_ONCE:
                self._say(f"and {len(new) - _CAUSES_AT_ONCE} more causes")
            self._told.update(cause.identity for cause, _items in new)
            self._told_at = elapsed

    def _short(self, item: Item) -> str:
        return clip(one_line(self._redactor.mask(item.verdict)), 60) if item.action else "set aside"

    def _due(self) -> bool:
        elapsed = self._deadline.elapsed
        return bool(self._emit) and elapsed - self._said_at >= min(max(_QUIET_START, elapsed / 4), _HEARTBEAT / 2)

    def _count(self, line: str) -> None:
        if line != self._line or self._deadline.elapsed - self._said_at >= _HEARTBEAT:
            self._line, self._said_at = line, self._deadline.elapsed
            self._say(line)

    def _say(self, line: str) -> None:
        if self._emit:
            minutes, seconds = divmod(int(self._deadline.elapsed), 60)
            self._emit(f"{minutes}:{seconds:02} {clip(one_line(self._redactor.mask(line)), 400)}")
