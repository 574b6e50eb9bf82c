"""What all tasks share: the connection, the clock, the passes of the loop, and turning any end into a Report."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ..._base.deadline import Deadline
from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref
from ..._base.reasons import Reason
from ..._base.signals import before_termination
from ..._cluster.cluster import Cluster, connect
from ..._cluster.discovery import Discovery
from ..._cluster.errors import ApiError
from ..._kube.masking import Redactor
from ..explain.crashes import Steadiness
from ..graph.dependencies import Dependencies
from ..graph.identity import api_version_for
from ..graph.nodes import Graph
from ..graph.order import ONLY_ORDERED, by_stage, for_removal
from ..judge.judge import Judge, WaitRules
from ..loop.loop import Loop, Persistence
from ..loop.ports import Work
from ..loop.threads import Threads
from ..model import Document, Item, Status
from ..options import Context, Input, Options, Rehearse, Waves
from ..plan.batch import Batch
from ..read.documents import read_input
from ..report.progress import Progress
from ..report.report import Findings, Reporter, ServerRefusal
from ..watch.feeds import Feeds
from ..watch.overwrites import Overwrites
from ..watch.tracker import Tracker
from ..watch.watcher import Unwatched, Watch, Watcher
from ..write.applier import Applier
from ..write.deleter import Deleter
from ..write.lease import Lease
from ..write.work import Mode

_LEAST_SECONDS = 60


class Task:
    def __init__(self, context: Context, options: Options, redactor: Redactor | None = None) -> None:
        self.context, self.options, self.findings = context, options, Findings()
        self.redactor = redactor or Redactor(vaulted=context.vaulted)
        self.deadline = Deadline(options.timeout, context.clock)
        self.progress = Progress(context.progress, self.deadline, self.redactor, options)
        self.cleanup = contextlib.ExitStack()
        self._cluster: Cluster | None = None
        self._wake = threading.Event()
        self._has_failed_early = False
        self._rules = WaitRules([], None)

    def perform(self, work: Callable[[Task], None]) -> Reporter:
        try:
            self._rules = WaitRules.of(self.options)
            with self.cleanup:
                try:
                    work(self)
                finally:
                    self._stop_clock()
        except ConvoyError as error:
            self.findings.error = ServerRefusal(error) if isinstance(error, ApiError) else error
        self.redactor.learn(item.before for item in self.findings.items if item.changed)
        return Reporter(self.findings, self.context, self.options, self.redactor)

    @property
    def cluster(self) -> Cluster:
        """It is reached only once it is needed, so that a mistake in the input is told first."""
        if self._cluster is None:
            context, concurrency = self.context, self.options.concurrency
            connection = connect(context.connection, context.env, concurrency, self.deadline, context.progress)
            self._cluster = self.cleanup.enter_context(connection)
        return self._cluster

    @property
    def mode(self) -> Mode:
        return Mode.TRY if self.context.check_mode else Mode.WRITE

    def read(self, given: Input) -> list[Document]:
        found = read_input(given, self.context.env, lambda version, kind: api_version_for(self.cluster, version, kind))
        self.redactor.learn(document.body for document in found)
        self.redactor.learn_vaulted_objects(document.body for document in found if document.origin.is_vaulted)
        return found

    @contextlib.contextmanager
    def under_lease(self, record: Ref, manager: str, noun: str = "apply set") -> Iterator[Lease]:
        """From here on, each write asks for the Lease first."""
        plain = self.cluster
        lease = Lease(plain, record, manager, noun, self.findings.warnings)
        self._cluster = lease.guarded
        try:
            with before_termination(lease.release):
                yield lease
        finally:
            self._cluster = plain
            lease.release()

    def anew(self, timeout: int | None = None) -> Task:
        """With a deadline of its own, by default for a rollback, over the same connections."""
        self._stop_clock()
        timeout = max(self.options.timeout, _LEAST_SECONDS) if timeout is None else timeout
        second = Task(self.context, replace(self.options, timeout=timeout, rehearse=Rehearse.NO), self.redactor)
        second.progress.earlier_seconds, second._rules = self.deadline.elapsed, self._rules
        client = self.cluster.client.within(second.deadline)
        second._cluster = replace(self.cluster, client=client, discovery=Discovery(client))
        self.cleanup.callback(second.deadline.cancel)
        return second

    def in_check_mode(self) -> Task:
        """For a plan beside the run. It shares the connection and the deadline, and prints nothing."""
        return self._beside(replace(self.context, check_mode=True, progress=None), self.options)

    def without_waiting(self) -> Task:
        """For writes that are awaited later, together with others."""
        return self._beside(self.context, replace(self.options, wait=False))

    def _beside(self, context: Context, options: Options) -> Task:
        other = Task(context, options, self.redactor)
        other.deadline, other._cluster, other._rules = self.deadline, self.cluster, self._rules
        other.progress = self.progress if context.progress else other.progress
        return other

    def plan(self, items: list[Item], mode: Mode, batch: Batch | None = None, retries: bool = False) -> None:
        """The one driver of dry runs; with Mode.WRITE it writes. It awaits nothing, and may run on any thread."""
        work, graph = Applier(self.cluster, mode, batch or Batch(items)), by_stage(items, self.options.wait)
        is_main, workers = batch is None, Threads(self.cluster.workers, threading.Event())
        loop = Loop(graph, work, Unwatched(), workers, self.deadline, Persistence(retries=retries))
        loop.run(lambda _is_writing: self.progress.writing(graph) if is_main and mode is Mode.TRY else None)

    def is_ready(self, items: list[Item]) -> bool:
        """By one look, without waiting."""
        judge = Judge(self.cluster.client, self._rules, items)
        if any(judge.verdict(item, item.live or {}).status is not Status.READY for item in items):
            return False
        return not Steadiness(self.cluster.client).doubts(list(filter(judge.has_usual_rule, items)))

    @contextlib.contextmanager
    def watching(self, batch: Batch, is_ours: bool = True) -> Iterator[Watch]:
        """If the objects are ours, it is a failure that someone changes or deletes them during the wait."""
        cluster, check_mode = self.cluster, self.context.check_mode and is_ours
        overwrites = Overwrites(cluster, batch) if is_ours and not check_mode else None
        with Feeds(cluster, self._wake) as feeds:
            tracker = Tracker(cluster.client, Judge(cluster.client, self._rules, batch.items), feeds, overwrites)
            yield Watch(cluster.client, tracker, self.redactor, batch, self.options, check_mode)

    def run(self, graph: Graph, work: Work, watcher: Watcher, goal: str, fail_fast: bool = False) -> None:
        """A pass that waits. `goal` is the word for a node that needs no more of that."""

        def tell(is_writing: bool) -> None:
            if is_writing:
                self.progress.writing(graph)
            else:
                self.progress.waiting(graph, watcher.pending, goal)

        findings, slow_pool = self.findings, ThreadPoolExecutor(self.options.concurrency)
        try:
            workers = Threads(self.cluster.workers, self._wake, slow_pool)
            Loop(graph, work, watcher, workers, self.deadline, Persistence(fail_fast)).run(tell)
        finally:
            slow_pool.shutdown(wait=False, cancel_futures=True)
        late = [
            f"{limit.name} was not ready within its wait_timeout of {limit.seconds} s."
            for limit in graph.limits
            if limit.is_exceeded
        ]
        findings.remark = " ".join([*late, watcher.limits or findings.remark]).strip()
        if (giving_up := watcher.giving_up) and giving_up.remark:
            findings.remark = f"{giving_up.remark} {findings.remark}".strip()
            findings.limit, self._has_failed_early = self.options.names.give_up_after, giving_up.is_for_an_image

    def delete(
        self,
        items: list[Item],
        wait: bool,
        options: Object | None = None,
        waves: Waves = Waves.NONE,
        goes_first: bool = False,
    ) -> None:
        """Those that the rule for deleting has let go, in reverse order. `goes_first`: what their Pods use is next."""
        dependencies = Dependencies([item for item in items if not item.action], waves)
        for item, flaw in dependencies.flaws:
            item.warn(f"{flaw} The deletion does without that.")
        if dependencies.are_inside and not wait:
            self.findings.warnings.append(ONLY_ORDERED)
        followers = dependencies.items if goes_first else dependencies.followers
        work = Deleter(self.cluster, self.mode, options or {}, followers if wait else ())
        with self.watching(Batch(), is_ours=False) as watch:
            self.run(for_removal(dependencies, wait, self.context.check_mode), work, Watcher(watch), "gone")

    def _stop_clock(self) -> None:
        """Only the first call counts, so that the time of a rollback is not taken for that of the failure."""
        findings = self.findings
        if findings.seconds or self._cluster is None:
            return
        findings.seconds, findings.timed_out = (
            self.deadline.elapsed,
            self.deadline.passed and not self._has_failed_early,
        )
        # A read that is only a short cut fails quietly, and may still be where the time went.
        told = any(cause.reason is Reason.UNREACHABLE for item in findings.items for cause in item.causes)
        if findings.timed_out and not told:
            findings.remark = f"{findings.remark} {self._cluster.client.outage}".strip()
