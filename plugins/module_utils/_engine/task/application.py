"""One lot of manifests on its way into a graph: those of a task, or of one part of a stack."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ..._base.errors import ConvoyError
from ..._base.objects import Ref, dig
from ..._kube.kinds import JOB
from ..graph.dependencies import Dependencies
from ..graph.directives import hook_warning, why_not_applied
from ..graph.identity import identify
from ..graph.nodes import Graph
from ..graph.order import ONLY_ORDERED, by_stage, for_writing
from ..model import Act, Action, Change, Desired, Document, Item, Outcome
from ..options import Manifests
from ..plan import allocations, selectors
from ..plan.batch import Batch
from ..plan.recreation import unknown_kinds
from ..watch.watcher import Watcher
from ..write.applier import Applier
from ..write.apply_set import ApplySet
from ..write.stuck_pods import may_be_stuck
from .removing import rule_on_departed
from .task import Task


class Application:
    def __init__(
        self,
        task: Task,
        manifests: Manifests,
        documents: list[Document],
        apply_set: ApplySet | None,
        outside: dict[Ref, Item] | None = None,
    ) -> None:
        """`outside` has what a depends-on names. The parts of a stack share it, so that each is awaited once."""
        self._task, self._manifests, self._set = task, manifests, apply_set
        policy = replace(manifests.policy, set_id=apply_set.id) if apply_set else manifests.policy
        self._desired = identify(documents, task.cluster, policy)
        if apply_set and any(desired.ref == apply_set.record for desired in self._desired):
            raise ConvoyError(f"{apply_set.record} is the apply set's own record.", "Take it out of the definition.")
        named = [desired.ref for desired in self._desired]
        task.findings.warnings += unknown_kinds(policy.recreate_kinds, named, task.cluster)
        self._outside = {} if outside is None else outside
        self._in_full: dict[Ref, Desired] = {}  # the Services that get their node ports only after the pruning

    @property
    def awaits_ports(self) -> bool:
        return bool(self._in_full)

    def items(self) -> list[Item]:
        """New ones each time. The set's record must have been read."""
        items = self._selected()
        may_prune = self._set and self._manifests.prune and not self._set.is_dissolved
        return self._without_ports_in_use(items, self._set) if self._set and may_prune else items

    def order(self, items: list[Item], elsewhere: Collection[Ref] = ()) -> Dependencies:
        """It reads what a depends-on names outside the items, unless that is `elsewhere` in the same graph."""
        found = self._dependencies(items)
        for ref in [ref for ref in found.outside if ref in elsewhere]:
            del found.outside[ref]
        if self._task.options.wait:
            self._outside.update(found.find_outside(self._task.cluster))
        found.hold_with_foundations()
        return found

    def add_to(self, graph: Graph, items: list[Item], wait: bool) -> Graph:
        """After `order`."""
        dependencies = self._dependencies(items)
        dependencies.hold_with_foundations()
        outside = {self._outside[ref]: users for ref, users in dependencies.outside.items() if ref in self._outside}
        warnings = self._task.findings.warnings
        warnings += hook_warning(dependencies.items)
        for needed in (found for found in outside if self._task.context.check_mode and not found.live):
            for item in outside[needed]:
                item.warn(f"it would wait for {needed.ref}, which does not exist.")
        for needed in set().union(*dependencies.needs.values()):
            if needed.ref.type == JOB and dig(needed.body, "spec", "ttlSecondsAfterFinished") is not None:
                needed.warn("once its ttlSecondsAfterFinished has deleted it, the next run runs it again.")
        if not wait and (dependencies.are_inside or dependencies.outside):
            warnings.append(ONLY_ORDERED)
        # A Service with a new selector goes when its Pods are there, in whichever wave those come.
        switched = [item for item in items if wait and selectors.is_switched(item.desired, item.before)]
        batch = Batch(items if switched else ())
        unwaved = {item for item in switched if selectors.bringers(batch, item.desired, item.before)}
        return for_writing(graph, dependencies, outside, wait, unwaved)

    def hand_over_ports(self, items: list[Item], everything: list[Item]) -> dict[Item, Item]:
        """After the pruning. Returns what is to stand in the place of each Service that was waiting for that."""
        task, first = self._task, [item for item in items if item.ref in self._in_full]
        if not first or task.context.check_mode:
            return {}
        if any(item.troubled for item in everything):
            for item in first:
                item.warn("it gets its node port only once the Service that has it is pruned.")
            return {}
        second = {}
        for item in first:  # what has been sent says what the run has done to each
            sent = Outcome(change=item.change, is_sent=True) if item.changed else Outcome()
            second[item] = Item(self._in_full[item.ref], sent)
        write_and_wait(task, by_stage(list(second.values()), task.options.wait), list(second.values()))
        return second

    def _selected(self) -> list[Item]:
        items, selector = [Item(desired) for desired in self._desired], self._manifests.input.selector
        unselected = "it does not match label_selectors"
        reasons = [why_not_applied(item) if selector.matches(item.body) else unselected for item in items]
        if all(why == unselected for why in reasons):
            items[0].warn("no document matches label_selectors, so nothing was done.")
        elif all(reasons):
            for item, why in zip(items, reasons):
                item.warn(f"{why}, so nothing was done. To apply it, take its hook annotation off.")
        return [item.settled(Change(Act.SKIP, note=why)) if why else item for item, why in zip(items, reasons)]

    def _dependencies(self, items: list[Item]) -> Dependencies:
        return Dependencies([item for item in items if item.action is not Action.SKIPPED], self._manifests.waves)

    def _without_ports_in_use(self, items: list[Item], apply_set: ApplySet) -> list[Item]:
        """A renamed Service runs on ports of the server's choice until its predecessor has been pruned."""
        if not any(allocations.node_ports(item.body) for item in items):
            return items
        going = (item for item in rule_on_departed(self._task, items, apply_set) if not item.action)
        freed = {port for item in going for port in allocations.node_ports(item.live or {})}
        self._in_full = {item.ref: item.desired for item in items if allocations.node_ports(item.body) & freed}

        def without(desired: Desired) -> Item:
            document = replace(desired.document, body=allocations.without(desired.body, freed))
            return Item(desired._replace(document=document))

        return [without(item.desired) if item.ref in self._in_full else item for item in items]


def needs_a_write(planned: Item) -> bool:
    return bool(planned.troubled or planned.changed or planned.change.writes or may_be_stuck(planned))


def write_and_wait(task: Task, graph: Graph, items: list[Item]) -> None:
    batch = Batch(items)
    with task.watching(batch) as watch:
        work = Applier(task.cluster, task.mode, batch, frees_pods=task.options.rollback)
        task.run(graph, work, Watcher(watch), "ready", task.options.fail_fast)
