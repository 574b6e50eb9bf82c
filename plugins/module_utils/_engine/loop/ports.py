"""What the loop needs of the world. All I/O is behind these, so that the loop can be tested with no cluster."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..graph.nodes import Node
from ..model import Cause, Status


@dataclass(frozen=True)
class Obstacle:
    """Why a node was not written. It is set aside and tried again for `patience` seconds."""

    cause: Cause
    patience: float = 0.0
    once_quiet: bool = False  # those seconds begin when nothing else in the batch is starting
    stops_all: bool = False  # no other node can be written either
    pause: float = 0.0  # between the tries, if it is not to grow


@dataclass(frozen=True)
class Result:
    """What a worker hands back."""

    value: Any
    obstacle: Obstacle | None = None
    goes_on: bool = False  # it is written, and later stages must wait for one more attempt


class Attempt(Protocol):
    def run(self) -> Result:
        """On a worker's thread. It changes neither the node nor its subject."""

    def interrupt(self) -> Result | None:
        """The run is over. Says what has been done so far, or returns None and makes `run` end soon."""


class Work(Protocol):
    """Writing, deleting or reading one sort of subject. All of it is called on the loop's thread."""

    verb: str

    def begin(self, nodes: list[Node]) -> Sequence[Attempt | None]:
        """For nodes that go at the same time, which may share a read. None for one that needs no work."""

    def record(self, node: Node, value: Any) -> None:
        """Takes over the value of a Result."""

    def note(self, node: Node) -> None:
        """The node has just been written, set aside, refused or left."""


class MixedWork:
    """For a graph with subjects of several sorts: each goes to the Work for its type."""

    verb = "written"

    def __init__(self, works: Mapping[type, Work]) -> None:
        self._works = works

    def begin(self, nodes: list[Node]) -> list[Attempt | None]:
        attempts: dict[Node, Attempt | None] = {}
        for sort, work in self._works.items():
            own = [node for node in nodes if type(node.subject) is sort]
            attempts.update(zip(own, work.begin(own)))
        return [attempts[node] for node in nodes]

    def record(self, node: Node, value: Any) -> None:
        self._works[type(node.subject)].record(node, value)

    def note(self, node: Node) -> None:
        self._works[type(node.subject)].note(node)


class Readiness(Protocol):
    """The readiness of what has been written. All of it is called on the loop's thread."""

    @property
    def lingers(self) -> bool:
        """Whether it has to go on looking for a moment, even if all is ready or time is up."""

    def add(self, node: Node) -> Status: ...

    def forget(self, node: Node) -> None: ...

    def give_up(self, node: Node) -> None:
        """What is not ready of it has failed, whatever becomes of that."""

    def follow(self) -> None:
        """The loop is about to wait, so changes to what was added are of interest from now on."""

    def look(self, afresh: bool = False) -> Mapping[Any, Status]:
        """By subject: at least those whose status has changed."""

    def explain(self) -> None:
        """At the end, finds out why each is not ready."""


class Workers(Protocol):
    def submit(self, node: Node, run: Callable[[], Result | None]) -> None: ...

    def finished(self, at_least: float, at_most: float) -> list[tuple[Node, Result | None]]:
        """Waits that many seconds. It returns early once the workers are idle, or a watched object has changed."""
