"""What the loop watches: the readiness of each node's objects, and the causes for those that are not ready."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from ..._base.objects import Ref
from ..._base.reasons import Reason
from ..._cluster.client import Client
from ..._kube.masking import Redactor
from ..explain.diagnosis import Diagnosis
from ..graph.nodes import Node
from ..model import Action, Cause, Item, Status
from ..options import Options
from ..plan.batch import Batch
from ..policy import Writer
from .stalls import GivingUp
from .startup import StartupCheck
from .tracker import Tracker


class Unwatched:
    """For a pass of the loop that awaits nothing."""

    lingers = False

    def add(self, node: Node) -> Status:
        return Status.UNCHECKED

    def forget(self, node: Node) -> None: ...

    def give_up(self, node: Node) -> None: ...

    def follow(self) -> None: ...

    def look(self, afresh: bool = False) -> Mapping[Any, Status]:
        return {}

    def explain(self) -> None: ...


class Watch(NamedTuple):
    """What a Watcher is made from, for one pass of the loop."""

    client: Client
    tracker: Tracker
    redactor: Redactor
    batch: Batch
    options: Options
    check_mode: bool  # it waits for nothing; still, what has failed for good would fail the real run too


class Watcher:
    """A node stands for one object, unless a subclass says otherwise in `objects_of`."""

    def __init__(self, watch: Watch) -> None:
        client, self.tracker, self.redactor, batch, options, self._check_mode = watch
        self._client, self._batch = client, batch.items
        self._outside: set[Ref] = set()
        rerun = functools.partial(_how_to_rerun, self._outside)
        self._diagnosis = Diagnosis(client, self.redactor, batch.items, rerun, bool(options.give_up_after))
        self._startup = StartupCheck(client, self.tracker, self._undecided)
        self.giving_up = GivingUp(client, options) if options.give_up_after else None
        self._subjects: dict[Item, Any] = {}
        self._troubled: dict[Any, Status] = {}  # by subject, as the loop last heard
        self._unlearnt: list[Item] = []
        self._has_looked = False

    @property
    def lingers(self) -> bool:
        return False

    @property
    def limits(self) -> str:
        return self._diagnosis.limits

    @property
    def pending(self) -> list[Item]:
        return [item for item in self.tracker.unready if item.status is Status.PENDING]

    @property
    def is_busy(self) -> bool:
        """Whether work is under way that no pending object stands for."""
        return False

    @property
    def refused(self) -> set[Any]:
        """The subjects whose objects are followed only for what they can explain."""
        return set()

    def objects_of(self, node: Node) -> list[Item]:
        return [node.subject]

    def _awaited(self, node: Node) -> list[Item]:
        return [item for item in self.objects_of(node) if not self._check_mode or self._has_failed_for_good(item)]

    def _has_failed_for_good(self, item: Item) -> bool:
        """Whether a run that leaves it as it is would fail on it."""
        if item.action is not Action.UNCHANGED or item.is_going or item.desired.served.is_request or not item.live:
            return False
        return self.tracker.judge.verdict(item, item.live).status is Status.FAILED

    def add(self, node: Node) -> Status:
        if self.giving_up:
            self.giving_up.advance()
        items = self._awaited(node)
        if node.is_outside:
            self._outside.add(node.subject.ref)
        if node.needed_by:
            self._startup.begin(items)
        if node.needed_by and node.subject in items:
            self.tracker.holds_back(node.subject, by_name=not all(waiting.is_barrier for waiting in node.needed_by))
        self.track(node.subject, items)
        statuses = self._by_subject([item for item in items if item.troubled])
        self._troubled.update(statuses)
        return statuses.get(node.subject, Status.READY)

    def track(self, subject: Any, items: list[Item]) -> None:
        self._subjects.update(dict.fromkeys(items, subject))
        self._unlearnt += items
        self.tracker.add(items)

    def forget(self, node: Node) -> None:
        self.tracker.forget(self._awaited(node))

    def give_up(self, node: Node) -> None:
        self.tracker.give_up([item for item in self._awaited(node) if item.troubled])

    def follow(self) -> None:
        self.tracker.follow()

    def look(self, afresh: bool = False) -> dict[Any, Status]:
        self._learn_secrets()
        self.tracker.pump()
        if afresh and self.tracker.unready:
            self.tracker.catch_up()
        if afresh:
            self._startup.finish()
        else:
            self._startup.check()
        pending = self.pending
        coming = [item for item in pending if not item.is_going]
        found = self._diagnosis.refresh(coming)
        for item, causes in found.causes.items() if found else ():
            self.tracker.blame(item, causes)
        if self.giving_up:
            going = [item for item in pending if item.is_going]
            is_waiting = bool(pending) or any(item.status is Status.PENDING for item in self._batch)
            self.giving_up.consider(coming, going, found, self.is_busy or not is_waiting)
        self._mark_unreadable(pending)
        if not afresh and any(map(_is_hopeless, pending)):  # that may have left only what seems ready
            self._startup.check()
        earlier, self._troubled = self._troubled, self._by_subject(self.tracker.unready)
        return {**dict.fromkeys(earlier, Status.READY), **self._troubled}

    def explain(self) -> None:
        self._learn_secrets()
        self.tracker.finish()
        if self.tracker.unready and not self._client.deadline.passed:
            self._startup.break_off()
        awaited, trouble_of = self.tracker.items, self.tracker.feeds.trouble_of
        troubled = [item for item in awaited if item.troubled]
        unexplained = [item for item in troubled if not (trouble_of(item) or item.is_going)]
        for item, causes in self._diagnosis.conclude(unexplained):
            self.tracker.blame(item, causes)
        self._mark_unreadable(troubled)
        for item, doom in self.giving_up.blame().items() if self.giving_up else ():
            self.tracker.blame(item, [doom])
        for item in awaited:
            if item.troubled and _is_hopeless(item):
                self.tracker.fail(item)
            elif not (item.troubled and item.causes):
                self.tracker.blame(item, [Cause(Reason.SLOW, f"{item.ref} is not ready: {item.verdict}.", vague=True)])

    def _learn_secrets(self) -> None:
        """A Pod may print what a Secret held before our write."""
        items = self._unlearnt if self._has_looked else [*self._batch, *self._unlearnt]
        self.redactor.learn(item.before or item.live for item in dict.fromkeys(items))
        self._unlearnt, self._has_looked = [], True

    def _by_subject(self, unready: list[Item]) -> dict[Any, Status]:
        """A release has failed as soon as one of its objects has."""
        statuses: dict[Any, Status] = {}
        for item in unready:
            subject = self._subjects.get(item, item)
            if statuses.get(subject) is not Status.FAILED:
                statuses[subject] = Status.FAILED if _is_hopeless(item) else Status.PENDING
        return statuses

    def _undecided(self, items: list[Item]) -> list[Item]:
        failed = {self._subjects.get(item, item) for item in self.tracker.unready if _is_hopeless(item)}
        lost = failed | self.refused
        return [item for item in items if self._subjects.get(item, item) not in lost]

    def _mark_unreadable(self, items: list[Item]) -> None:
        for item in items:
            if cause := self.tracker.feeds.trouble_of(item):
                self.tracker.blame(item, [cause])


def _how_to_rerun(outside: Collection[Ref], job: Item) -> str:
    if job.ref in outside:
        return "have it run again where it comes from, as it is no part of this task"
    if job.desired.earlier is not None or job.desired.policy.writer is Writer.NOBODY:
        return "delete the Job and run again"
    return "run again" if job.desired.policy.may_recreate(job.ref) else "run it again with recreate_kinds: [Job]"


def _is_hopeless(item: Item) -> bool:
    return item.status is Status.FAILED or any(cause.fatal for cause in item.causes)
