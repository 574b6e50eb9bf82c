"""The nodes of one run, their states, and the edges that hold one node back for another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ..._base.graphs import reached
from ..model import Cause

_BEFORE_ALL = -1  # the stage of barriers
SLOW = 100  # the first stage of nodes whose attempts take so long that the others must be watched meanwhile


class State(Enum):
    BLOCKED = auto()
    WRITING = auto()  # a worker has it
    SET_ASIDE = auto()  # it could not be written, and will be tried again
    AWAITED = auto()
    READY = auto()  # or gone, or written and not to be awaited
    FAILED = auto()  # written, and did not become ready
    REFUSED = auto()  # not written
    LEFT = auto()  # not written, because of another node


WRITTEN = frozenset({State.AWAITED, State.READY, State.FAILED})


class Until(Enum):
    """The kinds of edge. Each value holds the states of the needed node in which the other may go."""

    READY = frozenset({State.READY})
    WRITTEN = WRITTEN
    ANSWERED = WRITTEN | {State.REFUSED}


@dataclass(eq=False)
class Node:
    """An object or a Helm release. Without a subject it is a barrier, which stands for an edge between each pair."""

    subject: Any
    name: object = ""  # for messages
    stage: int = 0
    is_awaited: bool = True
    is_outside: bool = False  # it is no part of the batch, and matters only while it holds a node
    state: State = State.BLOCKED
    cause: Cause | None = None  # why it is set aside or refused
    blocker: Node | None = None  # why it is left
    needs: dict[Node, Until] = field(default_factory=dict, repr=False)
    needed_by: list[Node] = field(default_factory=list, repr=False)

    @property
    def is_barrier(self) -> bool:
        return self.subject is None

    def followers(self) -> set[Node]:
        """All that it holds back, however indirectly."""
        return reached(self, lambda node: node.needed_by)

    def predecessors(self) -> set[Node]:
        """All that hold it back, however indirectly."""
        return reached(self, lambda node: node.needs)

    def unmet(self) -> list[Node]:
        return [needed for needed, until in self.needs.items() if needed.state not in until.value]


@dataclass(eq=False)
class Limit:
    """The seconds that some nodes have to become ready, from when the first of them starts."""

    name: str
    seconds: int
    nodes: list[Node]
    is_exceeded: bool = False


class Graph:
    """It keeps its own counts, so that a turn of the loop costs nothing for the nodes that have not moved."""

    def __init__(self) -> None:
        self._nodes: dict[Node, int] = {}  # with the number of their unmet edges
        self._by_subject: dict[Any, Node] = {}
        self._by_state: dict[State, dict[Node, None]] = {state: {} for state in State}
        self._free: dict[int, dict[Node, None]] = defaultdict(dict)  # blocked by nothing but their stage
        self.limits: list[Limit] = []

    def __iter__(self) -> Iterator[Node]:
        return iter(self._nodes)

    def add(self, node: Node) -> Node:
        self._nodes[node] = 0
        self._by_subject[node.subject] = node
        self._by_state[node.state][node] = None
        self._refile(node)
        return node

    def add_barrier(self, needs: Mapping[Node, Until]) -> Node:
        barrier = self.add(Node(None, stage=_BEFORE_ALL, is_awaited=False))
        for needed, until in needs.items():
            self.connect(barrier, needed, until)
        return barrier

    def connect(self, node: Node, needed: Node, until: Until) -> None:
        """Before the run. The caller sees to it that there is no cycle."""
        if needed not in node.needs:
            node.needs[needed] = until
            needed.needed_by.append(node)
            self._nodes[node] += 1
            self._refile(node)

    def find(self, subject: Any) -> Node | None:
        return self._by_subject.get(subject)

    def in_state(self, state: State) -> Collection[Node]:
        return self._by_state[state].keys()

    def free_stages(self) -> list[int]:
        return sorted(stage for stage, nodes in self._free.items() if nodes)

    def free(self, stage: int = _BEFORE_ALL) -> list[Node]:
        return list(self._free[stage])

    def move(self, node: Node, state: State) -> None:
        """A node that stops being ready holds again those that have not started."""
        earlier, node.state = node.state, state
        del self._by_state[earlier][node]
        self._by_state[state][node] = None
        self._refile(node)
        for waiting in node.needed_by:
            allowing = waiting.needs[node].value
            was_met, is_met = earlier in allowing, state in allowing
            if was_met != is_met:
                self._nodes[waiting] += -1 if is_met else 1
            self._refile(waiting)

    def _refile(self, node: Node) -> None:
        if node.state is State.BLOCKED and not self._nodes[node]:
            self._free[node.stage][node] = None
        else:
            self._free[node.stage].pop(node, None)
