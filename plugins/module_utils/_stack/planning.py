"""Plans a whole stack before its first write. `--check` prints that plan, and a real run is held against it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from .._base.errors import ConvoyError
from .._base.graphs import reached
from .._base.objects import Ref
from .._base.reasons import Reason
from .._engine import (
    Action,
    Batch,
    Cause,
    Item,
    Node,
    Policy,
    Rehearse,
    Task,
    Until,
    identify,
    kind_defined_by,
    needs_a_write,
    read_by,
    references,
    refuse_input,
)
from .._helm.passes import ReleasePass
from .._helm.releases import ReleaseItem
from .._kube.kinds import CRD, NAMESPACE
from .context import StackContext
from .leaving import Leaving
from .owners import refuse_what_others_have
from .parts import Part, in_two_parts
from .passes import Links, PartsPass, lacks_namespace, objects_of
from .rehearsal import rehearse

_MOST_ROUNDS = 3


@dataclass
class StackPlan:
    parts: PartsPass
    links: Links
    leaving: Leaving
    refusals: dict[Any, tuple[Cause, ...]]  # by the subject of their node

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing to write or delete."""
        releases = (item.outcome for item in self.parts.releases.values())
        is_due = any(one.changed or one.causes or not one.plan for one in releases) or self.leaving.is_due
        return not (is_due or any(map(needs_a_write, self.parts.objects)))

    @property
    def changes(self) -> bool:
        releases = (*self.parts.releases.values(), *(one.release for one in self.leaving.leavers if one.release))
        objects = (*self.parts.objects, *self.leaving.objects)
        return (
            bool(self.refusals) or any(item.changed for item in objects) or any(one.outcome.changed for one in releases)
        )

    def home(self, namespace: str) -> Item | None:
        """The Namespace of the stack's record, if it is yet to be created."""
        ref = Ref("", NAMESPACE, "", namespace)
        return next((item for item in self.parts.everything if item.ref == ref and item.action is Action.CREATED), None)


def plan_stack(context: StackContext) -> StackPlan:
    """A part may turn out to use what another brings, or to take over what that drops. It is then planned again."""
    context.load()
    links = Links(_declared_in_manifests(context))
    earlier: dict[Part, ReleaseItem] = {}
    for _round in range(_MOST_ROUNDS):
        parts = PartsPass(context, context.task.in_check_mode(), links)
        parts.find_new_namespaces()
        for part, item in earlier.items():
            parts.releases[part].chart = item.chart
        releases, earlier = parts.run(), parts.releases
        if not _learn(context, parts, links):
            break
    refuse_what_others_have(context, parts)
    refusals = rehearse(parts, releases)
    if not refusals:
        releases.finish(parts.objects)
    leaving = Leaving(context, parts.task)
    if not refusals or context.task.options.rehearsal is Rehearse.NO:
        leaving.find(parts, links)
        leaving.execute()
    plan = StackPlan(parts, links, leaving, refusals)
    is_homeless = context.selected and not (context.record.exists or refusals or plan.home(context.namespace))
    if is_homeless and lacks_namespace(context.task.cluster.client, context.namespace):
        raise ConvoyError(
            f"The Namespace {context.namespace}, in which the stack's record is to be kept, does not exist.",
            "Add it to a part, set create_namespace: true on a release that is in it, or create it first.",
            Reason.MISSING,
        )
    return plan


def _declared_in_manifests(context: StackContext) -> dict[Ref, Part]:
    owners: dict[Ref, Part] = {}
    for part, documents in context.documents.items():
        for desired in identify(documents, context.task.cluster, Policy()) if not part.absent else ():
            owners.setdefault(desired.ref, part)
    return owners


def _learn(context: StackContext, parts: PartsPass, links: Links) -> bool:
    """Adds to the links. Returns whether the plan would have been another with them."""
    declared = {**parts.manifests, **{part: list(item.outcome.items) for part, item in parts.releases.items()}}
    outcomes = [item.outcome for item in parts.releases.values()]
    dropped = {one.ref for outcome in outcomes for one in (outcome.plan.dropped if outcome.plan else ())}
    if context.stack.only is not None and (dropped or context.stack.prune):
        declared |= _declared_by_the_others(context, parts.task)
    known, problems = set(links.owners), []
    for part, items in declared.items():
        for item in items:
            if links.owners.setdefault(item.ref, part) is not part:
                problems.append(in_two_parts(item.ref, links.owners[item.ref], part))
    refuse_input(list(dict.fromkeys(problems)))
    doubted = dropped | {item.ref for item in parts.namespaces.values()}
    is_news = not doubted.isdisjoint(links.owners.keys() - known)
    for needed, user, until in _edges(context, parts):
        is_news = is_news or user.name not in links.edges.get(needed.name, ())
        links.edges.setdefault(needed.name, {})[user.name] = until
    return is_news


def _declared_by_the_others(context: StackContext, task: Task) -> dict[Part, list[Item]]:
    """The releases that `only` leaves out. An object may be on its way into one."""
    others = {  # since nothing is written, it does not matter whose the objects are now
        part: ReleaseItem(replace(context.release_of(part, part.release), heir_of=context.holders(), drift="ignore"))
        for part in context.stack.parts
        if part.release and not (part.absent or part in context.selected)
    }
    releases, found = ReleasePass(task, context.helm, list(others.values()), Batch(), {}), {}
    for part, item in others.items():
        outcome = releases.work.plan_ahead(item, releases.contexts[item])
        found[part] = list(outcome.items)
        if outcome.causes:
            text = f"Whether an object moves to the part {part.name} could not be checked: {outcome.causes[-1].text}"
            context.task.findings.warnings.append(text)
    return found


def _edges(context: StackContext, parts: PartsPass) -> Iterator[tuple[Node, Node, Until]]:
    """What `needs` has left unsaid: an object goes after its Namespace, its CRD, what it reads and its depends-on."""
    places = [(part, node, item) for part, nodes in parts.nodes.items() for node in nodes for item in objects_of(node)]
    by_ref = {item.ref: (part, node, item) for part, node, item in places if item.body and not item.is_going}
    crds = {kind_defined_by(item): item.ref for _part, _node, item in places if item.ref.type == CRD and item.body}
    earlier = {name: {name, *reached(name, context.stack.needs.__getitem__)} for name in context.stack.needs}
    # A release that was refused has no objects, and still has a Namespace.
    homes = [
        (part, parts.nodes[part][0], Ref("", NAMESPACE, "", one.release.namespace))
        for part, one in parts.releases.items()
    ]
    wanted = [(part, node, ref, Until.WRITTEN) for part, node, ref in homes]
    for part, one in parts.releases.items():  # and it may have been refused for what a CRD is about to gain
        wanted += [(part, parts.nodes[part][0], ref, Until.WRITTEN) for ref in crds.values() if one.outcome.causes]
    for part, node, item in places:
        refs = [Ref("", NAMESPACE, "", item.ref.namespace), crds.get(item.ref[:2])]
        refs += read_by(item.desired) if item.before else ()
        wanted += [(part, node, ref, Until.WRITTEN) for ref in refs if ref]
        wanted += [(part, node, ref, Until.READY) for ref in references(item) if node.subject is item]
    for part, node, ref, until in wanted:
        if ref not in by_ref or by_ref[ref][0].name in earlier[part.name]:
            continue
        _bringer, needed, brought = by_ref[ref]
        goes_first_anyway = needed.stage < node.stage and not needed.needs
        if until is Until.READY or (brought.changed and not goes_first_anyway):
            yield needed, node, until
