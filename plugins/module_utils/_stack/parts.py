"""A stack as a task asks for it, and all that can be found wrong with that before the first request."""

from __future__ import annotations

import graphlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .._base.graphs import cut_cycles
from .._base.objects import Object, Ref, ref_of
from .._base.words import clip, did_you_mean, some
from .._engine import (
    Document,
    Graph,
    Input,
    Manifests,
    Node,
    Policy,
    Until,
    noting_problems,
    refuse_input,
    require_names,
    unused_rules,
)
from .._helm.releases import Release

Needs = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Part:
    """A release, or manifests."""

    name: str
    needs: Sequence[str] = ()
    release: Release | None = None
    manifests: Manifests | None = None
    absent: bool = False
    timeout: int = 0  # 0: only the task's


@dataclass(frozen=True)
class Stack:
    name: str
    namespace: str = ""  # of its record; empty for the context's
    parts: Sequence[Part] = ()
    only: Sequence[str] | None = None
    prune: bool = False
    absent: bool = False
    record: Object | None = field(default=None, repr=False)  # the user's, to be kept with each part
    expect_plan: str = ""
    manager: str = Policy().manager
    problems: Sequence[str] = ()  # that have been found in its options

    @property
    def needs(self) -> Needs:
        return {part.name: part.needs for part in self.parts}

    def selects(self, name: str) -> bool:
        return self.only is None or name in self.only


def read_parts(stack: Stack, read: Callable[[Input], list[Document]]) -> dict[Part, list[Document]]:
    """The documents of each part that has manifests. It raises with all that is wrong with the stack."""
    problems = [*stack.problems, *_problems_of_order(stack)]
    documents: dict[Part, list[Document]] = {}
    first: dict[Ref, Part] = {}
    for part in stack.parts:
        if part.manifests is None:
            continue
        with noting_problems(problems, f"Part {part.name}: "):
            documents[part] = read(part.manifests.input)
            require_names(documents[part], generated=False)
        refs = [ref_of(document.body) for document in documents.get(part, ())]
        for ref in dict.fromkeys(refs) if not part.absent else ():
            if ref.name and first.setdefault(ref, part) is not part:
                problems.append(in_two_parts(ref, first[ref], part))
        if refs and (unused := unused_rules(part.manifests.policy.create_only, refs)):
            problems.append(f"create_only of the part {part.name} names {some(unused)}, which it lacks. Correct that.")
    refuse_input(problems)
    return documents


def in_two_parts(ref: Ref, one: Part, other: Part) -> str:
    return f"{ref} is in the parts {one.name} and {other.name}. Take it out of one."


def _problems_of_order(stack: Stack) -> Iterator[str]:
    by_name = {part.name: part for part in stack.parts}
    for name, times in Counter(part.name for part in stack.parts).items():
        if times > 1:
            yield f"{times} parts have the name {name}. Give each a name of its own."
    for part in stack.parts:
        for name in part.needs:
            if name not in by_name:
                near = did_you_mean(name, by_name) or " Add it, or take it out of needs."
                yield f"The part {part.name} needs '{clip(name, 80)}', which is no part of this stack.{near}"
            elif by_name[name].absent and not part.absent:
                yield f"The part {part.name} needs {name}, which is absent. Remove both, or take it out of needs."
    for circle in cut_cycles({name: list(needed) for name, needed in stack.needs.items()}):
        yield f"The needs of {' -> '.join(circle)} form a circle. Remove one."


def longest_paths(needs: Needs, weight: Callable[[str], int]) -> dict[str, int]:
    """For each name, the greatest sum along a chain of needs that ends in it.

    What a record says of parts that have left may form a circle with the present ones. That is cut.
    """
    known = {name: [one for one in needed if one in needs] for name, needed in needs.items()}
    list(cut_cycles(known))
    found: dict[str, int] = {}
    for name in graphlib.TopologicalSorter(known).static_order():
        found[name] = weight(name) + max((found[one] for one in known[name]), default=0)
    return found


def connect_parts(graph: Graph, nodes: Mapping[str, Sequence[Node]], needs: Needs, until: Until) -> None:
    """Each part that is needed gets one barrier. One that has no nodes hands on the order of the others."""
    barriers: dict[str, Node] = {}

    def barrier_of(name: str) -> Node:
        if name not in barriers:
            earlier = dict.fromkeys(map(barrier_of, needs.get(name, ())), Until.READY)
            barriers[name] = graph.add_barrier({**dict.fromkeys(nodes.get(name, ()), until), **earlier})
        return barriers[name]

    for name, own in nodes.items():
        for node, needed in itertools.product(own, needs.get(name, ())):
            graph.connect(node, barrier_of(needed), Until.READY)
