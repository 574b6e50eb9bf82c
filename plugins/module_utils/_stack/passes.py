"""One pass of the loop over a stack's parts: the objects of its manifests and its releases, in one graph."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

from .._base.errors import ConvoyError
from .._base.objects import Ref, new_object
from .._cluster.client import Client
from .._cluster.errors import unless_refused
from .._engine import (
    HELM,
    Application,
    Applier,
    Batch,
    Document,
    Graph,
    Item,
    Keep,
    Limit,
    Node,
    Origin,
    Policy,
    Ruling,
    Task,
    Until,
    identify,
    refuse_input,
    with_plan,
)
from .._helm.passes import ReleasePass
from .._helm.releases import ReleaseItem
from .._kube.kinds import NAMESPACE, NAMESPACES, stage_of
from .context import StackContext
from .parts import Part, connect_parts


@dataclass
class Links:
    """What only a plan can tell of the parts, since it takes their rendered charts. The next pass goes by it."""

    owners: dict[Ref, Part] = field(default_factory=dict)  # of each object that a part declares
    edges: dict[object, dict[object, Until]] = field(default_factory=dict)  # by the names of their nodes

    @property
    def kept(self) -> dict[Ref, Ruling]:
        """Nothing deletes what a part declares, whichever has had it so far."""
        rulings = {part: Ruling(Keep.ANOTHERS, f"the part {part.name} takes it over") for part in self.owners.values()}
        return {ref: rulings[part] for ref, part in self.owners.items()}


class PartsPass:
    def __init__(self, context: StackContext, task: Task, links: Links) -> None:
        self._context, self.task, self._links = context, task, links
        self.applications: dict[Part, Application] = {}
        self.manifests: dict[Part, list[Item]] = {}
        self.releases: dict[Part, ReleaseItem] = {}
        outside: dict[Ref, Item] = {}
        for part in context.selected:
            if part.release:
                self.releases[part] = ReleaseItem(context.release_of(part, part.release))
            elif part.manifests:
                manifests, own_set = context.manifests_of(part.manifests), context.sets[part.name]
                self.applications[part] = Application(task, manifests, context.documents[part], own_set, outside)
                self.manifests[part] = self.applications[part].items() if context.documents[part] else []
        self.namespaces: dict[Part, Item] = {}  # that a release is to be created in
        self.graph = Graph()
        self.nodes: dict[Part, list[Node]] = {}

    @property
    def objects(self) -> list[Item]:
        """Those that we write ourselves."""
        return [*self.namespaces.values(), *(item for items in self.manifests.values() for item in items)]

    @property
    def everything(self) -> list[Item]:
        return [*self.objects, *(one for item in self.releases.values() for one in item.outcome.items)]

    @property
    def is_well(self) -> bool:
        return not any(item.troubled for item in self.objects) and all(
            item.outcome.is_well for item in self.releases.values()
        )

    def replace_items(self, successors: Mapping[Item, Item]) -> None:
        self.manifests = {part: [successors.get(one, one) for one in items] for part, items in self.manifests.items()}
        self.namespaces = {part: successors.get(item, item) for part, item in self.namespaces.items()}

    def find_new_namespaces(self) -> None:
        """Helm would make those too late for the record, and for the other parts' objects."""
        cluster, declared = self.task.cluster, {item.ref for item in self.objects} | self._links.owners.keys()
        asking = {item.release.namespace: part for part, item in self.releases.items() if item.release.create_namespace}
        names = [name for name in asking if Ref("", NAMESPACE, "", name) not in declared]
        for name, is_new in zip(names, cluster.workers.map(functools.partial(lacks_namespace, cluster.client), names)):
            if is_new:  # with the label and the manager that Helm would give it
                body = new_object("v1", NAMESPACE, name, {"labels": {"name": name}})
                [desired] = identify([Document(body, Origin("create_namespace"), True)], cluster, Policy(HELM))
                self.namespaces[asking[name]] = Item(desired)

    def take_over_from(self, plan: PartsPass, is_settled: bool) -> None:
        """What still holds of a plan. If it `is_settled`, nothing is to be written, and all of it does."""
        for part, items in self.manifests.items():
            planned = plan.manifests[part]
            self.manifests[part] = planned if is_settled else list(map(with_plan, items, planned))
        self.namespaces = {part: Item(item.desired) for part, item in plan.namespaces.items()}
        for part, item in self.releases.items():
            earlier = plan.releases[part]
            item.chart = earlier.chart.anew() if earlier.chart and earlier.chart.may_look_up else earlier.chart
            if is_settled:
                item.planned, item.warnings = earlier.outcome.plan, earlier.warnings

    def run(self, is_ordered: bool = True) -> ReleasePass:
        task, check_mode = self.task, self.task.context.check_mode
        batch = Batch(self.objects)
        releases = ReleasePass(task, self._context.helm, list(self.releases.values()), batch, self._links.kept)
        self._add_nodes(releases)
        if is_ordered:
            self._add_edges()
        for node in self.graph if check_mode else ():  # a plan goes on after a refusal, so that it can tell all of them
            node.needs.update(dict.fromkeys(node.needs, Until.ANSWERED))
        work = Applier(task.cluster, task.mode, batch, frees_pods=task.options.rollback)
        releases.run(self.graph, "ready", work, task.options.fail_fast and not check_mode)
        return releases

    def _add_nodes(self, releases: ReleasePass) -> None:
        graph, parts = self.graph, self._context.selected
        needed = {name for part in parts for name in part.needs}  # and so awaited even with `wait: false`
        elsewhere = {ref for ref, part in self._links.owners.items() if part in parts}
        elsewhere.update(item.ref for item in self.objects)
        flaws = [flaw for part, items in self.manifests.items() for flaw in self._flaws(part, items, elsewhere)]
        refuse_input(flaws)
        for item in self.namespaces.values():
            graph.add(Node(item, item.ref, stage_of(item.ref), is_awaited=False))
        for part in parts:
            is_awaited = self.task.options.wait or part.name in needed
            if part in self.releases:
                self.nodes[part] = releases.add_to(graph, self.releases[part], is_awaited)
            else:
                self.applications[part].add_to(graph, self.manifests[part], is_awaited)
                self.nodes[part] = list(filter(None, map(graph.find, self.manifests[part])))
            if part.timeout and not self.task.context.check_mode:
                graph.limits.append(Limit(f"The part {part.name}", part.timeout, self.nodes[part]))

    def _flaws(self, part: Part, items: list[Item], elsewhere: set[Ref]) -> list[str]:
        return [f"{item.ref}: {flaw}" for item, flaw in self.applications[part].order(items, elsewhere).flaws]

    def _add_edges(self) -> None:
        by_part = {part.name: nodes for part, nodes in self.nodes.items()}
        connect_parts(self.graph, by_part, self._context.stack.needs, Until.READY)
        by_name = {node.name: node for node in self.graph if not (node.is_barrier or node.is_outside)}
        for name, users in self._links.edges.items():
            needed = by_name[name]
            earlier = needed.predecessors()
            for node, until in ((by_name[user], until) for user, until in users.items()):
                if node not in earlier:
                    self.graph.connect(node, needed, until)
                elif until is Until.READY:
                    problem = f"{node.name} has a depends-on for {name}, which can only come after it."
                    raise ConvoyError(problem, "Remove that entry, or the needs between their parts.")


def lacks_namespace(client: Client, name: str) -> bool:
    """A user who may not look is hardly the one to create it."""
    with unless_refused():
        return client.find(NAMESPACES.path(name=name)) is None
    return False


def objects_of(node: Node) -> list[Item]:
    subject = node.subject
    return subject.outcome.shown if isinstance(subject, ReleaseItem) else [subject] if isinstance(subject, Item) else []
