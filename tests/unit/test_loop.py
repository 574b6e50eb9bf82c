"""The loop and its graphs, with a fake clock and no cluster."""

import random

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._base.objects import ref_of
from ansible_collections.convoy.k8s.plugins.module_utils._engine.graph import directives, order
from ansible_collections.convoy.k8s.plugins.module_utils._engine.graph.dependencies import Dependencies
from ansible_collections.convoy.k8s.plugins.module_utils._engine.graph.nodes import Graph, Limit, Node, State, Until
from ansible_collections.convoy.k8s.plugins.module_utils._engine.loop.loop import AFTER_REFUSAL, GRACE
from ansible_collections.convoy.k8s.plugins.module_utils._engine.model import Desired, Document, Item, Origin, Status
from ansible_collections.convoy.k8s.plugins.module_utils._engine.options import Waves
from ansible_collections.convoy.k8s.plugins.module_utils._kube.kinds import stage_of
from support import objects as o
from support.simulation import NO_LOGIN, REFUSAL, Script, World, later

READY, PENDING, FAILED = Status.READY, Status.PENDING, Status.FAILED


def graph_of(stages, edges=""):
    """`stages` as "ab c": a and b in the first, c in the second. `edges` as "ac": a waits until c is ready."""
    graph = Graph()
    nodes = {name: graph.add(Node(name, name, n)) for n, names in enumerate(stages.split()) for name in names}
    for node, needed in edges.split():
        graph.connect(nodes[node], nodes[needed], Until.READY)
    return graph


def ready_after(seconds):
    return Script(statuses={seconds: READY})


NEVER, FAILS = Script(statuses={}), Script(statuses={2: FAILED})
CASES = {
    # stages, edges, scripts, fail_fast: the final states, the second of each first try, the second of the end
    "a stage waits for writes, not for readiness": (
        ("a b", "", {"a": Script(seconds=2, statuses={5: READY})}, True),
        ("READY READY", {"a": 0, "b": 2}, 7),
    ),
    "what is set aside holds up no stage": (
        ("a b", "", {"a": Script(obstacles=[later()] * 5)}, True),
        ("READY READY", {"a": 0, "b": 0}, 2),
    ),
    "an edge wins over a stage, and what is held holds up no stage": (
        ("a b c", "ab", {"b": ready_after(4)}, True),
        ("READY READY READY", {"a": 4, "b": 0, "c": 0}, 4),
    ),
    "those that are released together go by stage": (
        ("ja b", "aj bj", {"j": ready_after(1), "a": Script(seconds=3)}, True),
        ("READY READY READY", {"j": 0, "a": 1, "b": 4}, 4),
    ),
    "what is no longer ready holds again": (
        ("abc", "ca cb", {"a": Script(statuses={0: READY, 1: PENDING, 6: READY}), "b": ready_after(3)}, True),
        ("READY READY READY", {"a": 0, "b": 0, "c": 6}, 6),
    ),
    "after a failure nothing is released": (
        ("abcd", "ba dc", {"a": FAILS, "c": ready_after(5)}, True),
        ("FAILED LEFT FAILED LEFT", {"a": 0, "c": 0}, 2),
    ),
    "without fail_fast only what needs the failed one is left": (
        ("abcde", "ba eb dc", {"a": FAILS, "c": ready_after(5)}, False),
        ("FAILED LEFT READY READY LEFT", {"a": 0, "c": 0, "d": 5}, 5),
    ),
    "a refusal stops no free node of a later stage": (
        ("a bc", "cb", {"a": Script(obstacles=[REFUSAL])}, True),
        ("REFUSED READY LEFT", {"a": 0, "b": 0}, 0),
    ),
    "after a refusal what is set aside gets a while longer": (
        ("ab", "", {"a": Script(obstacles=[REFUSAL]), "b": Script(obstacles=[later()] * 999)}, True),
        ("REFUSED LEFT", {"a": 0, "b": 0}, AFTER_REFUSAL),
    ),
    "patience runs out": (
        ("a", "", {"a": Script(obstacles=[later(5)] * 999)}, True),
        ("REFUSED", {"a": 0}, 6),
    ),
    "patience may begin only once the rest is ready": (
        ("ab", "", {"a": Script(obstacles=[later(5, once_quiet=True)] * 999), "b": ready_after(20)}, True),
        ("REFUSED READY", {"a": 0, "b": 0}, 26),
    ),
    "a lost login is met once": (
        ("a b", "", {"a": Script(obstacles=[NO_LOGIN])}, False),
        ("REFUSED REFUSED", {"a": 0}, 0),
    ),
    "the deadline ends a wait": (("ab", "ba", {"a": NEVER}, True), ("FAILED LEFT", {"a": 0}, 60)),
    "the deadline ends a write that hangs": (
        ("a b", "", {"a": Script(seconds=999)}, True),
        ("REFUSED REFUSED", {"a": 0}, 60 + GRACE),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_loop(case):
    (stages, edges, scripts, fail_fast), (states, starts, end) = CASES[case]
    world = World(scripts)
    assert " ".join(world.run(graph_of(stages, edges), fail_fast=fail_fast).values()) == states
    assert {name: times[0] for name, times in world.tries.items()} == pytest.approx(starts, abs=0.3)
    assert world.now == pytest.approx(end, abs=1)


def test_timeout_of_zero_gives_each_node_one_try():
    world = World({"b": Script(obstacles=[later()]), "d": NEVER})
    states = world.run(graph_of("ab cde", "ca ed"), timeout=0)
    assert states == {"a": "READY", "b": "REFUSED", "c": "READY", "d": "FAILED", "e": "LEFT"}
    assert {name: len(times) for name, times in world.tries.items()} == dict.fromkeys("abcd", 1)


def test_what_is_left_names_the_failure_at_the_root_rather_than_what_was_slow():
    graph = graph_of("sfabc", "as af ba cs")
    World({"s": NEVER, "f": FAILS}).run(graph)
    assert [graph.find(name).blocker.subject for name in "abc"] == ["f", "f", "s"]


KINDS = (
    *(("v1", kind) for kind in ("ServiceAccount", "ConfigMap", "Service")),
    *(("apps/v1", "Deployment"), ("batch/v1", "Job"), ("example.com/v1", "Widget")),
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
)


def item_of(body):
    return Item(Desired(ref_of(body), body["apiVersion"], Document(body, Origin("test"), True)))


def random_batch(rng):
    """The items, their waves, and the edges that must be honoured: all but those on a cycle or to a later wave."""
    bodies = [o.obj(*rng.choice(KINDS), f"n{n}", {"namespace": "shop"}) for n in range(rng.randint(1, 25))]
    items = [item_of(body) for body in bodies]
    waves = {item: rng.choice([0, 0, -1, 3]) for item in items} if rng.random() < 0.4 else {}
    density, may_cycle, named = rng.choice([0, 0.05, 0.2]), rng.random() < 0.3, {}
    for n, item in enumerate(items):
        named[item] = [other for other in (items if may_cycle else items[:n]) if rng.random() < density]
        item.body["metadata"]["annotations"] = {
            directives.DEPENDS_ON: ", ".join(directives.as_reference(other.ref) for other in named[item]),
            "argocd.argoproj.io/sync-wave": str(waves.get(item, 0)),
        }
    named = {item: [other for other in named[item] if waves.get(other, 0) <= waves.get(item, 0)] for item in items}

    def reaches(start, goal, seen):
        seen.add(start)
        return start is goal or any(reaches(other, goal, seen) for other in named[start] if other not in seen)

    edges = [(item, other) for item in items for other in named[item] if not reaches(other, item, set())]
    rng.shuffle(items)
    return items, waves, edges


def random_faults(rng, items):
    rate = rng.choice([0, 0.1, 0.4])
    faults = (
        Script(obstacles=[REFUSAL]),
        Script(obstacles=[NO_LOGIN]),
        Script(obstacles=[later(5)] * 999),
        Script(obstacles=[later()] * 999),
        Script(seconds=999),
        Script(statuses={}),
        Script(statuses={1: FAILED}),
        Script(statuses={0: READY, 0.5: PENDING, 9: FAILED}),
    )

    def sound():
        statuses = rng.choice([{0: READY}, {rng.uniform(0, 2): READY}, {0: READY, 0.3: PENDING, 1.5: READY}])
        return Script(rng.uniform(0, 0.3), [later()] * rng.choice([0, 0, 0, 2]), statuses)

    return {item: rng.choice(faults) if rng.random() < rate else sound() for item in items}, rate


def run_randomly(rng, graph, items, check):
    scripts, rate = random_faults(rng, items)
    world, timeout = World(scripts, workers=rng.choice([1, 4, 16])), rng.choice([1, 5, 120])
    world.on_begin = lambda node: check(world, node.subject) if node.state is State.BLOCKED else None
    states = world.run(graph, timeout, fail_fast=rng.random() < 0.5)
    assert {node.state for node in graph} <= {State.READY, State.FAILED, State.REFUSED, State.LEFT}
    assert world.now <= timeout + GRACE + 0.2
    assert all(at < timeout for times in world.tries.values() for at in times)
    for node in graph:
        if node.blocker:
            assert node.subject not in world.tries
            assert node.blocker.state is not State.READY
    if not rate and timeout == 120:
        assert set(states.values()) == {"READY"}


@pytest.mark.parametrize("seed", range(4))
def test_nothing_is_written_before_its_edges_allow(seed):
    for number in range(seed * 250, (seed + 1) * 250):
        check_writing(random.Random(number))


def check_writing(rng):
    (items, waves, edges), wait = random_batch(rng), rng.random() < 0.8
    dependencies = Dependencies(items, Waves.OF_ARGO)
    dependencies.hold_with_foundations()
    graph = order.for_writing(Graph(), dependencies, {}, wait)
    free = [item for item in items if not graph.find(item).needs]

    def check(world, item):
        for needed in (other for one, other in edges if one is item):
            assert needed in world.written
            assert not wait or world.heard[needed] is READY
        for earlier in (other for other in waves if waves[other] < waves[item]):
            assert earlier in world.written
            assert not wait or READY in world.script(earlier).statuses.values()
        for earlier in (other for other in free if stage_of(other.ref) < stage_of(item.ref)):
            assert graph.find(earlier).state is not State.BLOCKED
            assert earlier in world.answered or graph.find(earlier).cause

    run_randomly(rng, graph, items, check)


@pytest.mark.parametrize("seed", range(4))
def test_nothing_is_deleted_before_what_needs_it(seed):
    for number in range(seed * 250, (seed + 1) * 250):
        check_removal(random.Random(number))


def check_removal(rng):
    (items, waves, edges), wait = random_batch(rng), rng.random() < 0.8
    namespace = item_of(o.namespace("shop"))
    dependencies = Dependencies([namespace, *items], Waves.OF_ARGO)
    graph = order.for_removal(dependencies, wait, check_mode=False)

    def check(world, item):
        for needing in (one for one, other in edges if other is item):
            assert needing in world.written
            assert not wait or world.heard[needing] is READY
        for other in items:
            assert other in world.written or waves.get(other, 0) <= waves.get(item, 99)
            assert item is not namespace or graph.find(other).state not in (State.BLOCKED, State.WRITING)
            if other.ref.kind == "Widget" != item.ref.kind and not (waves or dependencies.needs):
                assert other in world.heard

    run_randomly(rng, graph, [namespace, *items], check)


def test_a_limit_counts_from_when_its_nodes_start():
    graph = Graph()
    first, quick, slow = (graph.add(Node(name)) for name in ("first", "quick", "slow"))
    for node in (quick, slow):
        graph.connect(node, first, Until.READY)
    graph.limits += [Limit("quick", 5, [quick]), Limit("slow", 5, [slow])]
    world = World(
        {name: Script(statuses={at: Status.READY}) for name, at in (("first", 20), ("quick", 4), ("slow", 9))}
    )
    assert world.run(graph) == {"first": "READY", "quick": "READY", "slow": "FAILED"}
    assert ([limit.is_exceeded for limit in graph.limits], round(world.now)) == ([False, True], 25)
