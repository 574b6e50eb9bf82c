"""Plans the graph that the loop runs: for writing a batch, and for removing one."""

from __future__ import annotations

import graphlib
import itertools
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..._kube.kinds import CRD, Stage, stage_of
from ..model import Item
from . import directives
from .dependencies import Dependencies
from .nodes import Graph, Node, Until

# Finalizers need their operator, so all else stays until the objects of these ranks are gone, even with `wait: false`.
_CUSTOM_OBJECTS, _CRDS = 0, 1

ONLY_ORDERED = (
    "With wait: false, depends-on and sync waves order only the requests, and hold nothing until what it names is "
    "ready or gone. Set wait: true for that."
)


class _RemovalStep(NamedTuple):
    turn: int  # of its wave; the lowest goes first
    rank: int


def by_stage(items: list[Item], wait: bool = False) -> Graph:
    graph = Graph()
    for item in items:
        graph.add(Node(item, item.ref, stage_of(item.ref), wait))
    return graph


def all_at_once(items: list[Item]) -> Graph:
    graph = Graph()
    for item in items:
        graph.add(Node(item, item.ref))
    return graph


def for_writing(
    graph: Graph, order: Dependencies, outside: Mapping[Item, list[Item]], wait: bool, unwaved: Collection[Item] = ()
) -> Graph:
    """A node that is not awaited counts as ready once it is written, so then the edges order only the writes."""
    nodes = {item: graph.add(Node(item, item.ref, stage_of(item.ref), wait)) for item in order.items}
    for item, needs in order.needs.items():
        for needed in needs:
            graph.connect(nodes[item], nodes[needed], Until.READY)
    for needed, items in outside.items():
        node = graph.find(needed) or graph.add(Node(needed, needed.ref, is_outside=True))
        for item in items:
            graph.connect(nodes[item], node, Until.READY)
    in_turn = sorted((item for item in order.items if item not in unwaved), key=order.wave)
    waves = [list(wave) for _number, wave in itertools.groupby(in_turn, order.wave)]
    for earlier, later in zip(waves, waves[1:]):
        barrier = graph.add_barrier({nodes[item]: Until.READY for item in earlier})
        for item in later:
            graph.connect(nodes[item], barrier, Until.READY)
    return graph


def for_removal(order: Dependencies, wait: bool, check_mode: bool) -> Graph:
    """The edges go the other way. Each step also waits for what is held: a Namespace would take that with it."""
    graph, until = Graph(), Until.READY if wait else Until.WRITTEN
    step_of = _removal_steps(order)
    steps = [list(step) for _key, step in itertools.groupby(sorted(order.items, key=step_of.__getitem__), step_of.get)]
    last = set(steps[-1]) if steps else set()
    nodes = {}
    for item in order.items:
        needs_operator = _rank(item) <= _CRDS and item not in last
        nodes[item] = graph.add(Node(item, item.ref, is_awaited=(wait or needs_operator) and not check_mode))
    for item, needs in order.needs.items():
        for needed in needs:
            graph.connect(nodes[needed], nodes[item], until)
    wave: list[Item] = []
    for earlier, later in zip(steps, steps[1:]):
        wave += earlier
        edges = {nodes[item]: Until.READY if _rank(item) <= _CRDS else Until.ANSWERED for item in earlier}
        if step_of[earlier[0]].turn != step_of[later[0]].turn:
            edges, wave = dict.fromkeys((nodes[item] for item in wave), Until.READY), []
        barrier = graph.add_barrier(edges)
        for item in later:
            graph.connect(nodes[item], barrier, Until.READY)
    return graph


def _removal_steps(order: Dependencies) -> dict[Item, _RemovalStep]:
    """The last wave goes first. Within it a user's edge wins: an object goes no later than what it needs."""
    steps = {item: _RemovalStep(-wave, _rank(item)) for item, wave in _removal_waves(order).items()}
    for item in graphlib.TopologicalSorter(order.needs).static_order():
        steps[item] = min([steps[item], *(steps[needed] for needed in order.needs.get(item, ()))])
    return steps


def _removal_waves(order: Dependencies) -> dict[Item, int]:
    """A batch that brings a CRD may bring its operator in any wave. So without a wave of their own, the CRD and its
    objects go with the first."""
    waves = {item: order.wave(item) for item in order.items}
    first = max(waves.values(), default=0)
    for crd in order.items:
        if crd.ref.type == CRD and not directives.has_wave(crd, order.counted):
            waves[crd] = first
    for item in order.items:
        for crd in (found for found in order.foundations(item) if found.ref.type == CRD):
            waves[item] = waves[item] if directives.has_wave(item, order.counted) else first
            waves[crd] = min(waves[crd], waves[item])
    return waves


def _rank(item: Item) -> int:
    """Custom objects; their CRDs, whose remaining objects need the operator too; the rest; Namespaces."""
    stage = stage_of(item.ref)
    if stage is Stage.CUSTOM:
        return _CUSTOM_OBJECTS
    return _CRDS if item.ref.type == CRD else _CRDS + Stage.CUSTOM - stage
