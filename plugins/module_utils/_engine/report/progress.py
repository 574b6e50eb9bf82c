"""Prints how far a task has come while it runs, since Ansible shows nothing until a task ends.

The lines end up in logs, so they are few: a count at most every few seconds, and each cause once.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from ..._base.deadline import Deadline
from ..._base.words import clip, one_line, some
from ..._kube.masking import Redactor
from ..explain.grouping import group_causes
from ..graph.nodes import Graph, Node, State
from ..model import Cause, Item
from ..options import Options

_QUIET_START = 1.5  # a task that is over by then prints nothing
_HEARTBEAT = 60.0
_CAUSES_AT_ONCE = 3
_LASTING = 10.0
_NAMES = 2
_UNANSWERED = (State.BLOCKED, State.WRITING, State.SET_ASIDE)


class Progress:
    def __init__(
        self, emit: Callable[[str], None] | None, deadline: Deadline, redactor: Redactor, options: Options
    ) -> None:
        self._unused_option = "" if options.give_up_after else options.names.give_up_after
        self._seen_since: dict[str, float] = {}
        self._emit, self._deadline, self._redactor = emit, deadline, redactor
        self._line, self._said_at = "", 0.0
        self._told: set[str] = set()
        self._told_at = 0.0
        self._awaited: Graph | None = None
        self.earlier_seconds = 0.0  # of the same task, before this deadline began

    def writing(self, graph: Graph) -> None:
        """Once the wait has begun, its line serves for the writes that were held back too."""
        if graph is not self._awaited and self._due():
            members = _members(graph)
            self._count(f"{sum(node.state not in _UNANSWERED for node in members)}/{len(members)} done")

    def waiting(self, graph: Graph, pending: list[Item], goal: str) -> None:
        """`pending` are the objects that are awaited."""
        self._awaited = graph
        set_aside = [node for node in _members_in(graph, State.SET_ASIDE, State.WRITING) if node.cause]
        if self._due():
            self._count(self._waiting_line(graph, pending, goal))
        causes = [(cause, len(items)) for cause, items in group_causes(pending)]
        blocking = Counter(node.cause for node in set_aside if node.cause)
        now, found = self._deadline.elapsed, [*causes, *blocking.items()]
        self._seen_since = {cause.identity: self._seen_since.get(cause.identity, now) for cause, _count in found}
        self._tell_causes([(cause, number) for cause, number in found if self._has_lasted(cause)])
        self._mention_giving_up([cause for cause, _count in causes])

    def _has_lasted(self, cause: Cause, longer: float = 0.0) -> bool:
        """Beyond what is usual. Until then, the line that counts shows what is awaited."""
        return self._deadline.elapsed - self._seen_since[cause.identity] >= max(cause.usual_for, longer)

    def say(self, line: str) -> None:
        if self._emit:
            minutes, seconds = divmod(int(self.earlier_seconds + self._deadline.elapsed), 60)
            self._emit(f"{minutes}:{seconds:02} {clip(one_line(self._redactor.mask(line)), 400)}")

    def _waiting_line(self, graph: Graph, pending: list[Item], goal: str) -> str:
        members = _members(graph)
        line = f"{sum(node.state is State.READY for node in members)}/{len(members)} {goal}"
        unwritten = _members_in(graph, State.WRITING, State.SET_ASIDE)
        names = [self._described(item.ref, item.verdict) for item in pending[:_NAMES]]
        for node in unwritten[:_NAMES]:
            names.append(self._described(node.name, "set aside" if node.cause else "under way"))
        if names:
            more = len(pending) + len(unwritten) - _NAMES
            line += f"; waiting for {some(names[:_NAMES])}"
            if more > 0:
                line += f" and {more} more"
        if held := _members_in(graph, State.BLOCKED):
            line += f"; {'then' if names else 'held back:'} {some((str(node.name) for node in held), _NAMES)}"
        return line

    def _described(self, name: object, state: str) -> str:
        return f"{name} ({clip(one_line(self._redactor.mask(state)), 60)})" if state else str(name)

    def _tell_causes(self, causes: list[tuple[Cause, int]]) -> None:
        """Each comes with the number of objects that it holds up."""
        first: dict[str, Cause] = {}
        counts: Counter[str] = Counter()
        for cause, number in causes:
            if not cause.vague and cause.identity not in self._told:
                first.setdefault(cause.identity, cause)
                counts[cause.identity] += number
        if not first or self._deadline.elapsed < max(_QUIET_START, self._told_at + 1):
            return
        for cause in list(first.values())[:_CAUSES_AT_ONCE]:
            held = f" (holds up {counts[cause.identity]} objects)" if counts[cause.identity] > 1 else ""
            log = f" Its log ends: {cause.log[-1]}" if cause.log else ""
            self.say(f"cause: {cause.text}{log}{held}")
        if len(first) > _CAUSES_AT_ONCE:
            self.say(f"and {len(first) - _CAUSES_AT_ONCE} more causes")
        self._told.update(first)
        self._told_at = self._deadline.elapsed

    def _mention_giving_up(self, causes: list[Cause]) -> None:
        remaining = self._deadline.remaining
        if not self._unused_option or remaining < _LASTING:
            return
        if any(self._has_lasted(cause, _LASTING) for cause in causes if not (cause.vague or cause.fatal)):
            option, self._unused_option = self._unused_option, ""
            self.say(f"this may still heal, so the wait goes on for up to {remaining:.0f} s; {option} ends it sooner")

    def _due(self) -> bool:
        elapsed = self._deadline.elapsed
        return bool(self._emit) and elapsed - self._said_at >= min(max(_QUIET_START, elapsed / 4), _HEARTBEAT / 2)

    def _count(self, line: str) -> None:
        if line != self._line or self._deadline.elapsed - self._said_at >= _HEARTBEAT:
            self._line, self._said_at = line, self._deadline.elapsed
            self.say(line)


def _members(graph: Graph) -> list[Node]:
    return [node for node in graph if not (node.is_barrier or node.is_outside)]


def _members_in(graph: Graph, *states: State) -> list[Node]:
    members = []
    for state in states:
        members += [node for node in graph.in_state(state) if not node.is_barrier]
    return members
