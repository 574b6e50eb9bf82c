"""helm_batch: the releases side by side, each once those that it needs are ready, under the one collective wait."""

from __future__ import annotations

import time
from concurrent import futures
from dataclasses import replace

from .._base.deadline import Deadline
from .._base.errors import ConvoyError
from .._base.invocation import Invocation
from .._base.objects import Object, Ref
from .._batch.kinds import CLAIM, JOB, WORKLOADS
from .._batch.model import CHANGES, Action, Cause, Document, Item, Origin, Status
from .._batch.task import Task, perform
from .._batch.wait.gone import await_gone
from .._batch.wait.tracker import Tracker
from .._cluster.cluster import Cluster
from .installer import Installer
from .program import Helm, find_helm, helm_for
from .releases import Release, read_releases

_LOOK_AFTER = 3.0  # while helm itself is waiting, its workloads are followed too, so that progress can name a cause


def run(call: Invocation) -> Object:
    return perform(call, _work)


def _work(task: Task) -> None:
    path = find_helm(task.params["binary_path"], task.call.env)
    task.options = replace(task.options, fail_fast=False)  # one failing release does not cut the others short
    task.outcome.with_objects, task.outcome.verb = False, "installed or removed"
    with task.cluster() as cluster, helm_for(path, cluster.client.connection, cluster.deadline) as helm:
        namespace = task.params.get("namespace") or cluster.client.connection.namespace
        releases = read_releases(task.params["releases"], namespace, task.call.env)
        task.redactor.learn_values(release.values for release in releases)
        with task.tracking(cluster, [], writer=False) as tracker:
            schedule = _Schedule(task, cluster, helm, tracker, releases)
            task.wait(cluster, tracker, [], schedule)
        items = [item for release in releases for item in release.items]
        if task.options.wait:
            await_gone([item for item in items if item.action is Action.DELETED], cluster, task.progress)
        task.take_on([*(_as_item(release) for release in releases if release.error), *items])
    changed = [release for release in releases if release.action in CHANGES or release in schedule.installer.rendered]
    task.outcome.extra.update(changed=bool(changed), releases=[_record(release) for release in releases])
    task.outcome.tally = "; ".join(f"{release} {_record(release)['action']}" for release in releases) or "No releases."
    if task.call.diff and not any(item.troubled for item in task.outcome.items):
        task.outcome.extra["diff"] = [release.diff for release in changed]


class _Schedule:
    """To the wait, a release that helm has not finished is an object that is set aside."""

    def __init__(self, task: Task, cluster: Cluster, helm: Helm, tracker: Tracker, releases: list[Release]) -> None:
        self._task, self._cluster, self._helm, self._tracker = task, cluster, helm, tracker
        self.installer = Installer(cluster, helm, task.call.check_mode)
        self._queued = list(releases)
        self._running: dict[Release, futures.Future[None]] = {}
        self._look_at: dict[Release, float] = {}
        self.advance(False)

    @property
    def waiting(self) -> list[Item]:
        return [_as_item(release) for release in (*self._running, *self._queued)]

    def advance(self, others_pending: bool) -> list[Item]:
        for release, future in list(self._running.items()):
            if future.done():
                self._finish(release)
            elif release in self.installer.rendered and time.monotonic() > self._look_at[release]:
                self._look_at[release] = float("inf")
                release.items = [
                    item
                    for item in self.installer.evidence(release)
                    if item.ref.type in {CLAIM, *WORKLOADS} - {JOB, "Pod"}
                ]
                self._track(release)
        for release in list(self._queued):
            lost = next((other for other in release.after if _has_failed(other)), None)
            if lost:
                release.action, release.error = (
                    Action.SKIPPED,
                    f"The release {release} was left alone, since {lost} failed.\nMend that.",
                )
                self._queued.remove(release)
            elif all(other not in self._running and _is_ready(other) for other in release.after):
                self._queued.remove(release)
                self._look_at[release] = time.monotonic() + _LOOK_AFTER
                self._running[release] = self._cluster.workers.submit(self.installer.settle, release)
        return []

    def abandon(self) -> list[Item]:
        if futures.wait(self._running.values(), self._cluster.deadline.allowance(3)).not_done:
            self._helm.stop()
        for release in list(self._running):
            self._finish(release)
        for release in self._queued:
            release.action, release.error = (
                Action.SKIPPED,
                f"The release {release} was left alone, since what it needs is not ready.\nMend that.",
            )
        return []

    def _finish(self, release: Release) -> None:
        early = release.items
        try:
            self._running.pop(release).result()
        except ConvoyError as error:
            release.action, release.error = Action.FAILED, str(error)
            late = Installer(replace(self._cluster, client=self._cluster.client.within(Deadline(5))), self._helm, False)
            late.rendered = self.installer.rendered
            # Unless time is up, only a failed hook explains it; the rest would be awaited for nothing.
            timed_out = self._cluster.deadline.remaining < 2
            release.items = [item for item in late.evidence(release) if timed_out or item.ref.type in (JOB, "Pod")]
        self._tracker.forget([item for item in early if item not in release.items])
        self._track(release)

    def _track(self, release: Release) -> None:
        self._task.redactor.learn(item.document.body for item in release.items)
        is_needed = any(release in other.after for other in self._queued)
        if (self._task.options.wait or is_needed) and not (release.absent or self._task.call.check_mode):
            self._tracker.add(release.items)


def _has_failed(release: Release) -> bool:
    return bool(release.error) or any(
        item.status is Status.FAILED or any(c.fatal for c in item.causes) for item in release.items
    )


def _is_ready(release: Release) -> bool:
    return release.action is not None and not any(item.troubled for item in release.items)


def _as_item(release: Release) -> Item:
    item = Item(
        Ref("helm.sh", "Release", release.namespace, release.name),
        "helm.sh/v3",
        Document({}, Origin("releases"), False),
    )
    if release.error:
        text, _, step = release.error.partition("\n")
        item.fail(Cause(text, step, fatal=release.action is Action.FAILED))
    else:
        item.action, item.status, item.verdict = Action.UNCHANGED, Status.PENDING, "not installed yet"
    return item


def _record(release: Release) -> Object:
    statuses = {item.status for item in release.items}
    status = next((s for s in (Status.FAILED, Status.PENDING, Status.READY) if s in statuses), Status.UNCHECKED)
    return {
        "name": release.name,
        "namespace": release.namespace,
        "action": (release.action or Action.SKIPPED).value,
        "status": (Status.FAILED if release.action is Action.FAILED else status).value,
        "revision": release.revision,
    }
