"""Walks along needs: of objects, of releases, and of the parts of a stack."""

from __future__ import annotations

import graphlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

_Node = TypeVar("_Node")


def cycle_in(needs: Mapping[_Node, Iterable[_Node]]) -> list[_Node]:
    """Each in it needs the next, and the last is the first again. Empty if there is none."""
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def cut_cycles(needs: dict[_Node, list[_Node]]) -> Iterator[list[_Node]]:
    """Yields each cycle, and takes its first edge out of `needs`."""
    while cycle := cycle_in(needs):
        yield cycle
        needs[cycle[0]] = [node for node in needs[cycle[0]] if node != cycle[1]]


def reached(start: _Node, neighbours: Callable[[_Node], Iterable[_Node]]) -> set[_Node]:
    """All that it leads to, however indirectly."""
    found: set[_Node] = set()
    pending = [start]
    while pending:
        new = [node for node in neighbours(pending.pop()) if node not in found]
        found.update(new)
        pending += new
    return found
