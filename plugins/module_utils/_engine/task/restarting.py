"""Restarts that cannot be part of a workload's own write, and the warning where nothing will restart one.

Helm writes a chart's workloads. And an operator, a Job or a later wave may change a Secret while a run waits.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..._base import paths
from ..._base.errors import ConvoyError
from ..._base.objects import Object, dig, new_object, ref_of
from ..._base.words import some
from ..._cluster import reads
from ..._kube import pod_specs, reloader
from ..._kube.dependents import is_terminating
from ..._kube.kinds import DAEMON_SETS, DEPLOYMENTS, STATEFUL_SETS
from ..._kube.pod_specs import Use
from ..graph.order import by_stage
from ..model import Act, Action, Item
from ..plan.batch import Batch
from ..plan.restarts import MARK, RECORD, Marks, by_source, changes, is_lacking, is_rolled, marks_for, recorded_on
from ..plan.sources import KINDS, Sources
from ..policy import Policy, Restarts
from ..write.work import Mode
from .application import write_and_wait
from .task import Task

_LATER = "the Pods of {} keep its old data until the next task that has them"
_NEVER = (
    "the Pods of {} read it only when they start, and nothing restarts them for this change. "
    "Use kubectl rollout restart."
)
_LACKING = "it has lost a key without which no new Pod of {} can start. Put it back, or take the reference away."


def behind_after_helm(task: Task, items: Sequence[Item], batch: Batch) -> dict[Item, Marks]:
    """The workloads of a release that lack a digest or a restart."""
    return _behind(task, items, batch, are_new=True)


def restart_after_helm(task: Task, behind: Mapping[Item, Marks]) -> dict[Item, Item]:
    """It may run on any thread. Returns what is to stand in the place of each."""
    if task.context.check_mode or not behind:
        return {item: _foreseen(item, found) for item, found in behind.items()}
    second = {item: _again(item, found) for item, found in behind.items()}
    task.plan(list(second.values()), Mode.WRITE, Batch(), retries=True)
    return {item: _joined(item, again) for item, again in second.items()}


def restart_after_wait(task: Task, items: Sequence[Item]) -> dict[Item, Item]:
    """Rolls and awaits the workloads that are behind by now. Returns what is to stand in the place of each."""
    if task.context.check_mode or task.deadline.forbids_new_work or not any(item.changed for item in items):
        return {}
    # What the run itself has changed has been dealt with, so from here on only the digests count.
    rest = [item.as_it_is() if _is_a_changed_source(item) else item for item in items]
    second = {item: _again(item, found) for item, found in _behind(task, items, Batch(rest), are_new=False).items()}
    if second:
        graph = by_stage(list(second.values()), task.options.wait)
        write_and_wait(task, graph, [*(item for item in rest if item not in second), *second.values()])
    return {item: _joined(item, again) for item, again in second.items()}


def tell_of_old_pods(task: Task, items: Sequence[Item]) -> None:
    """After the writes, of each reader of a changed Secret or ConfigMap that this run has not restarted."""
    changed = {item.ref: item for item in items if item.ref.type in KINDS and item.action is Action.UPDATED}
    rolled = {item.ref for item in items if is_rolled(item.desired) and _takes_care(item)}
    told: dict[tuple[Item, str], list[str]] = {}
    for namespace in {ref.namespace for ref in changed} if not task.deadline.forbids_new_work else ():
        sources = [item for item in changed.values() if item.ref.namespace == namespace]
        for workload in _workloads(task, namespace, sources):
            if ref_of(workload) in rolled or dig(workload, "spec", "replicas") == 0:
                continue
            for ref, uses in by_source(workload, namespace).items():
                if ref in changed and (text := _fate(workload, changed[ref], uses)):
                    told.setdefault((changed[ref], text), []).append(str(ref_of(workload)))
    for (source, text), names in told.items():
        if text is _LATER:
            task.findings.notes.append(f"{source.ref}: {text.format(some(names, 5))}")
        else:
            source.warn(text.format(some(names, 5)))


def _fate(workload: Object, source: Item, uses: list[Use]) -> str:
    if is_lacking(source.live, uses) and not is_lacking(source.before, uses):
        return _LACKING
    changed = changes(source.before, source.live, uses)
    if not changed or reloader.covers(workload, source.ref, source.live):
        return ""
    return _LATER if changed <= recorded_on(workload).keys() else _NEVER


def _is_a_changed_source(item: Item) -> bool:
    return item.ref.type in KINDS and item.changed and not item.is_going


def _takes_care(item: Item) -> bool:
    return item.desired.policy.restarts is not Restarts.NEVER or item.change.act is Act.RESTART


def _workloads(task: Task, namespace: str, sources: list[Item]) -> list[Object]:
    sources = [item for item in sources if pod_specs.data_of(item.before) != pod_specs.data_of(item.live)]
    found = []
    for resource in (DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS) if sources else ():
        try:
            found += reads.list_all(task.cluster.client, resource, namespace)
        except ConvoyError:
            for item in sources:
                item.warn(
                    "whether Pods keep its old data is not known, as the workloads there could not all be listed."
                )
    return found


def _behind(task: Task, items: Sequence[Item], batch: Batch, are_new: bool) -> dict[Item, Marks]:
    """`are_new`: Pods that this run's write has replaced have only just started."""
    sources, behind = Sources(task.cluster.client, batch), {}
    for item in (item for item in items if is_rolled(item.desired) and item.live and not is_terminating(item.live)):
        if (
            item.troubled
            or item.is_going
            or item.action is Action.SKIPPED
            or item.desired.policy.restarts is Restarts.NEVER
        ):
            continue
        is_new = are_new and item.changed and pod_specs.template_of(item.before) != pod_specs.template_of(item.live)
        found = marks_for(sources, item.desired, item.live, None if is_new else item.live)
        for text in found.warnings:
            item.warn(text)
        if not found.are_on(item.live):
            behind[item] = found
    return behind


def _again(item: Item, found: Marks) -> Item:
    """A manifest is written once more. A chart's workload gets a patch, which Helm leaves alone."""
    desired = item.desired
    if desired.earlier is None:
        return Item(desired)
    body = new_object(desired.api_version, item.ref.kind, item.ref.name, {"namespace": item.ref.namespace})
    for path, value in ((RECORD, found.record), (MARK, found.mark)):
        body = paths.with_value(body, path, value) if value else body
    policy = Policy(creates=False, restarts=Restarts.NEVER, hides_values=desired.policy.hides_values)
    return Item(
        desired._replace(document=replace(desired.document, body=body, whole=False), policy=policy, earlier=None)
    )


def _foreseen(item: Item, found: Marks) -> Item:
    live = item.live or {}
    if not found.mark or found.mark == dig(live, *MARK):
        return item
    after = paths.with_value(live, MARK, found.mark)
    act = Act.RESTART if pod_specs.replaces_pods(live, after) else Act.UPDATE
    return _joined(item, Item(item.desired).settled(item.change._replace(act=act, after=after, warnings=())))


def _joined(first: Item, second: Item) -> Item:
    """One item for all that the run has done to the object."""
    change = first.change._replace(after=second.live)
    if second.changed and change.act in (Act.NOTHING, Act.UPDATE):
        change = change._replace(act=second.change.act)
    if second.outcome.causes:
        outcome = second.outcome._replace(change=first.change, is_sent=first.changed or second.changed)
    else:
        at = max(first.outcome.written_at, second.outcome.written_at)
        outcome = second.outcome._replace(action=change.act.action, change=change, written_at=at)
    return Item(first.desired, outcome, second.health, tuple(dict.fromkeys((*first.warnings, *second.warnings))))
