"""After a failure, inverts the task's own Changes: puts back what it has updated, and removes what it has created.

That takes further passes of the loop, under a deadline of their own. Nothing is stored for it in the cluster.
"""

from __future__ import annotations

import fnmatch
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from ..._base import paths
from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, dig, epoch, merge, number, ref_of
from ..._base.words import some
from ..._cluster import reads
from ..._cluster.client import Client
from ..._cluster.cluster import Cluster
from ..._cluster.errors import ApiError
from ..._kube import pod_specs
from ..._kube.container_output import secrets_of
from ..._kube.dependents import is_terminating
from ..._kube.kinds import CRD, JOB, PODS, WORKLOADS
from ..._kube.pod_specs import covering_selector, data_of, has_failed
from ..graph.dependencies import Dependencies
from ..graph.nodes import Graph
from ..graph.order import all_at_once, by_stage, for_removal
from ..loop.ports import Work
from ..model import Act, Action, Change, Desired, Item, Keep, Outcome, Status
from ..options import Options
from ..plan import selectors
from ..plan.batch import Batch
from ..plan.deletion import Circumstances, plan_deletions
from ..plan.holders import SET_LABEL
from ..plan.restarts import by_source, changes
from ..plan.reversal import inverse
from ..plan.sources import KINDS
from ..report.undoing import Undoing
from ..watch.watcher import Watcher
from ..write.deleter import Deleter
from ..write.stuck_pods import free_stuck_pods
from ..write.work import Mode, ObjectWork
from .task import Task


def roll_back(task: Task, items: list[Item], sort: Callable[[Task, Undoing], Rollback] | None = None) -> None:
    undoing = task.findings.undoing = Undoing()
    try:
        (sort or Rollback)(task.anew(), undoing).run(items)
    except ConvoyError as error:
        undoing.trouble = str(error)


def matters(name: str, options: Options) -> bool:
    """Whether a Job or hook of that name may have changed data."""
    return not any(fnmatch.fnmatchcase(name, pattern) for pattern in options.rollback_despite)


def if_harmless(names: Iterable[str], options: Options) -> str:
    """A next step, with a leading space."""
    option = options.names.rollback_despite
    return f" If it changes no data, set {option}: [{', '.join(dict.fromkeys(names))}]." if option else ""


def why_not_after(task: Task, jobs: list[Item]) -> str:
    """Of the Jobs that a run has started, as they are now."""
    jobs = [job for job in jobs if matters(job.ref.name, task.options)]
    done = [job.ref for job in jobs if number(job.live, "status", "succeeded")]
    running = [job.ref for job in jobs if _is_at_work(task.cluster.client, job)]
    if not (done or running):
        return ""
    return (
        f"{some(map(str, done or running))} {'has completed' if done else 'is still running'}, so the old version "
        f"might meet data that it cannot read.{if_harmless((ref.name for ref in done or running), task.options)} "
        "Go forward with a corrected version, or deploy the earlier one if that is safe."
    )


def secrets_read(client: Client, secrets: Collection[Ref]) -> dict[Ref, Ref]:
    """Those of them that a Pod has started with, each with that Pod.

    Asked before anything is put back, which ends those Pods. If they cannot be listed, any may have.
    """
    found = {}
    for namespace in {ref.namespace for ref in secrets}:
        try:
            pods = reads.list_all(client, PODS, namespace)
        except ApiError:
            found.update({ref: Ref("", "a Pod that cannot be listed", "", "") for ref in secrets})
            continue
        for pod in filter(pod_specs.has_started, pods):
            found.update({Ref("", "Secret", namespace, name): ref_of(pod) for name in secrets_of(pod)})
    return {ref: pod for ref, pod in found.items() if ref in secrets}


def added_keys(old: Object | None, new: Object | None) -> Object:
    """Of a Secret. Like a new Secret, a new key stays once a Pod has started with it."""
    is_secret = old and new and ref_of(new).type == "Secret"
    return {key: value for key, value in data_of(new).items() if key not in data_of(old)} if is_secret else {}


def why_keys_stay(keys: Iterable[str], pod: Ref) -> str:
    return f"{pod} has started with its new key {some(keys)}, and may have written data that needs that"


def _is_at_work(client: Client, job: Item) -> bool:
    """Whether a container of it has started, an init container too. If that cannot be told, it may have."""
    if not job.live or not number(job.live, "status", "active") or has_failed(job.live):
        return False
    try:
        pods = reads.list_all(client, PODS, job.ref.namespace, {"labelSelector": covering_selector([job.live])})
    except ApiError:
        return True
    for pod in pods:
        for status in pod_specs.container_statuses(pod):
            if dig(status, "state", "running") or dig(status, "state", "terminated", "exitCode") == 0:
                return True
    return False


class _Restorer(ObjectWork):
    verb = "restored"

    def __init__(self, cluster: Cluster, inverted: Mapping[Ref, Change], earlier: Batch) -> None:
        """`earlier` has the objects as they were, if the run waits for them."""
        super().__init__(cluster)
        self._inverted, self._earlier = inverted, earlier

    def decide(self, item: Item, desired: Desired, live: Object | None, begun: Change | None) -> Change:
        if (was := self._earlier.get(item.ref)) and selectors.is_switched(was.desired, live):
            workloads = selectors.bringers(self._earlier, was.desired, live)
            selectors.require_pods(self.cluster.client, was.desired, live, workloads)
        return inverse(self.cluster.client, desired, self._inverted[item.ref], live)


class Rollback:
    """A stack adds its releases through `why_not`, `restore` and `after_restoring`."""

    has_more = False  # to undo than the items

    def __init__(self, task: Task, undoing: Undoing) -> None:
        self.task, self._cluster, self.undoing = task, task.cluster, undoing
        self._read_by: dict[Ref, Ref] = {}
        self._removed: list[Object] = []
        self._is_partial = False

    def run(self, items: list[Item]) -> None:
        client, undoing = self._cluster.client, self.undoing
        changed = [item for item in items if item.changed and item.ref.name and not item.desired.served.is_request]
        is_a_new_run = [item.ref.type in (JOB, "Pod") and item.change.act is Act.RECREATE for item in changed]
        new = [item for item, is_anew in zip(changed, is_a_new_run) if item.before is None or is_anew]
        now = dict(zip(new, self._cluster.workers.map(lambda item: client.find(item.desired.path), new)))
        jobs = [Item(job.desired, Outcome(live=now[job] or job.live)) for job in new if job.ref.type == JOB]
        undoing.refusal = self.why_not(jobs)
        if undoing.refusal or not (changed or self.has_more):
            return
        staying = [item for item, live in now.items() if live and has_failed(live)]  # for their logs
        if self.has_more or changed != staying:
            culprits = some(str(item.ref) for item in _culprits(items))
            self.task.progress.say(f"rolling back, because of {culprits}" if culprits else "rolling back")
        secrets = [item for item in changed if item.ref.type == "Secret"]
        asked = [item.ref for item in secrets if item in now or added_keys(item.before, item.written)]
        self._read_by = secrets_read(client, asked)
        restored = self._restore([item for item in changed if item not in now])
        restored_at = client.now()
        others = self.after_restoring()
        needed = self._remove({item: live for item, live in now.items() if live})
        # A workload that was left as it is may have failed on what has now been put back.
        shaken = [item for item in items if item.troubled and item.action is Action.UNCHANGED]
        if self.task.options.wait:
            self._await([item for item in (*restored, *shaken, *others) if item.ref.type != JOB])
            self._remove(needed)  # the Pods of the bad version have gone by now
        self._name_pods_of_the_meantime([item for item in changed if item.ref in undoing.restored], restored_at)

    def why_not(self, jobs: list[Item]) -> str:
        return why_not_after(self.task, jobs)

    def restore(self, due: list[Item], work: Work) -> None:
        self._run(by_stage(due), work)

    def after_restoring(self) -> list[Item]:
        """Returns further objects to await."""
        return []

    def _name_pods_of_the_meantime(self, restored: list[Item], until: float) -> None:
        """Their workload is as it was, so nothing replaces them."""
        sources = {item.ref: item for item in restored if item.ref.type in KINDS}
        for namespace in {ref.namespace for ref in sources}:
            try:
                pods = reads.list_all(self._cluster.client, PODS, namespace)
            except ApiError:
                continue  # the wait has said so
            for pod in (pod for pod in pods if not (is_terminating(pod) or pod_specs.has_ended(pod))):
                born = epoch(pod["metadata"]["creationTimestamp"])
                for ref, uses in by_source(pod, namespace).items():
                    source = sources.get(ref)
                    if (
                        source
                        and source.outcome.written_at < born < until - 1
                        and changes(source.before, source.written, uses)
                    ):
                        self.undoing.warnings.append(
                            f"{ref_of(pod)} has started with the data of {ref} that has been taken back. "
                            f"Replace it with `{ref_of(pod).kubectl('delete')}`."
                        )

    def _restore(self, changed: list[Item]) -> list[Item]:
        undoing, inverted = self.undoing, {}
        for item in changed:
            change = item.change._replace(after=item.written)
            if item.ref.type == CRD:
                undoing.kept[item.ref] = "objects may have been stored with its new fields"
                continue
            if pod := self._read_by.get(item.ref):
                keys = added_keys(item.before, item.written)
                change = change._replace(before=merge(item.before, {"data": keys}))
                undoing.kept[item.ref] = why_keys_stay(keys, pod)
            inverted[item.ref] = change
        due = [Item(item.desired) for item in changed if item.ref in inverted]
        earlier = Batch(map(_as_it_was, changed) if self.task.options.wait else ())
        self.restore(due, _Restorer(self._cluster, inverted, earlier))
        restored = [item for item in due if not item.troubled]
        for item in restored:
            free_stuck_pods(self._cluster.client, item, any_revision=True)
        self._take_stock(due)
        undoing.restored += [item.ref for item in restored]
        self._is_partial = any(item.troubled and item.ref.type in WORKLOADS for item in due)
        return restored

    def _remove(self, new: dict[Item, Object]) -> dict[Item, Object]:
        """Returns those that stay only because something needs them."""
        kept, items = self.undoing.kept, []
        for item, live in new.items():
            kept.pop(item.ref, None)
            items.append(Item(item.desired, Outcome(live=live)))
            if why := self._why_keep(item, live):
                items[-1], kept[item.ref] = items[-1].settled(Change(Act.SKIP, live)), why
        circumstances = Circumstances(read_by=self._read_by, gone=self._removed)
        items, needed = plan_deletions(self._cluster, circumstances, items), {}
        for item, (original, live) in zip(items, new.items()):
            if (ruling := item.change.ruling) and ruling.keep:
                kept[item.ref] = ruling.why
                needed.update({original: live} if ruling.keep is Keep.NEEDED else {})
                if ruling.keep is Keep.READ and dig(live, *SET_LABEL):  # the earlier manifests would prune it
                    patch = paths.with_value({}, SET_LABEL, None)
                    self._cluster.client.merge(item.desired.path, patch, item.desired.policy.manager)
        going = [item for item in items if not item.action]
        self._run(for_removal(Dependencies(going), False, False), Deleter(self._cluster, Mode.WRITE, {}))
        self._take_stock(going)
        self.undoing.removed += [item.ref for item in going if not item.troubled]
        self._removed += [item.before for item in going if item.before and not item.troubled]
        return needed

    def _why_keep(self, item: Item, live: Object) -> str:
        """The rollback's own reasons, beside the rule for deleting."""
        if has_failed(live):
            return "it has the log of its failure"
        if item.written and dig(item.written, "metadata", "uid") != dig(live, "metadata", "uid"):
            return "something else has created it anew"
        return "a workload that was not restored may need it" if self._is_partial else ""

    def _await(self, items: list[Item]) -> None:
        once = {item.ref: item for item in items}.values()  # one that had moved is put back by two parts
        items = [Item(item.desired, item.outcome._replace(live=item.live)) for item in once]
        self._run(all_at_once(items), ObjectWork(self._cluster))
        self.undoing.note_wait(items)

    def _take_stock(self, items: list[Item]) -> None:
        for item in items:
            self.undoing.warnings += [f"{item.ref}: {text}" for text in item.warnings]
            if item.troubled:
                why = item.causes[0].text if item.causes else "time ran out"
                self.undoing.kept[item.ref] = why.rstrip(".")
                self.undoing.is_whole = False

    def _run(self, graph: Graph, work: Work) -> None:
        with self.task.watching(Batch(node.subject for node in graph if node.subject), is_ours=False) as watch:
            self.task.run(graph, work, Watcher(watch), "back")


def _as_it_was(item: Item) -> Item:
    return Item(item.desired._replace(document=replace(item.desired.document, body=item.before or {}, whole=True)))


def _culprits(items: list[Item]) -> list[Item]:
    """Beside a failure, others are merely still starting."""
    failed = [item for item in items if item.status is Status.FAILED]
    return failed or [item for item in items if item.troubled and item.action is not Action.SKIPPED]
