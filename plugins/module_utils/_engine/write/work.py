"""The loop's work on objects: read one, plan its Change, execute that, and plan again if it was out of date.

A worker changes no item. It hands back a frozen Outcome, which the loop records.
"""

from __future__ import annotations

import random
from dataclasses import replace
from enum import Enum, auto

from ..._base.errors import ConvoyError
from ..._base.objects import Object, dig
from ..._base.reasons import Reason
from ..._cluster.cluster import Cluster
from ..._cluster.errors import ApiError, Unreachable, Unusable
from ..._kube.kinds import is_builtin
from ..graph.directives import why_not_applied
from ..graph.identity import not_served, with_resource
from ..graph.nodes import Node, State
from ..loop.ports import Attempt, Obstacle, Result
from ..model import CHANGES, Act, Action, Cause, Change, Desired, Item, Outcome
from ..plan.refusals import FOREVER, Refusal, interpret
from .execute import Applied, Refused, Retry, execute, failure
from .survey import Survey

_RACES = 8  # fresh starts for one object, while others write between our read and our write


class Mode(Enum):
    PLAN = auto()  # the server sees only the dry runs that planning needs
    TRY = auto()  # and one of each creation and deletion
    WRITE = auto()


class ObjectWork:
    """By itself it only finds out whether objects exist. A subclass says in `decide` what is to happen to them."""

    verb = "read"
    held_note = "held back and not written, because of {}"

    def __init__(self, cluster: Cluster, mode: Mode = Mode.WRITE) -> None:
        self.cluster, self.mode, self.survey = cluster, mode, Survey(cluster)

    def prepare(self, nodes: list[Node]) -> None:
        """On the loop's thread, before the first try of these."""
        self.survey.take([node.subject for node in nodes if not (node.subject.action or node.subject.outcome.change)])

    def is_idle(self, item: Item) -> bool:
        return item.action not in (None, Action.FAILED)

    def identify(self, item: Item) -> Desired:
        """This and the next four are called on a worker's thread."""
        desired = with_resource(item.desired, self.cluster)
        if desired.resource is None:
            raise Refusal(not_served(desired, self.cluster), 0 if is_builtin(item.ref) else FOREVER)
        return desired

    def read(self, item: Item, desired: Desired) -> Object | None:
        return self.survey.live(desired)

    def decide(self, item: Item, desired: Desired, live: Object | None, begun: Change | None) -> Change:
        if live is None and (why := why_not_applied(item)):
            return Change(Act.SKIP, note=why)
        return Change(Act.NOTHING, live, live)

    def instead(self, desired: Desired, live: Object | None, change: Change | None, error: ConvoyError) -> Change:
        """After a refusal of that Change, or during its planning. It raises if there is no other way."""
        raise error

    def follow_up(self, item: Item) -> Outcome:
        """Once all of its stage have been sent, for one that is not idle although it is settled."""
        return item.outcome

    def begin(self, nodes: list[Node]) -> list[Attempt | None]:
        unserved = (node.subject.desired for node in nodes if node.state is State.SET_ASIDE)
        for api_version in {desired.api_version for desired in unserved if desired.resource is None}:
            self.cluster.discovery.forget(api_version)
        self.prepare([node for node in nodes if node.state is State.BLOCKED])
        return [None if self.is_idle(node.subject) else _Attempt(self, node.subject) for node in nodes]

    def record(self, node: Node, value: tuple[Desired, Outcome] | None) -> None:
        item: Item = node.subject
        if value:
            item.desired, item.outcome = value
        for text in item.change.warnings if item.action else ():
            item.warn(text)

    def note(self, node: Node) -> None:
        item: Item = node.subject
        outcome = item.outcome
        if node.blocker:
            held, causes = self.held_note.format(node.blocker.name), node.blocker.subject.causes
            item.outcome = Outcome(Action.SKIPPED, live=outcome.live, causes=causes, held=held)
        elif node.cause is None:
            item.outcome = outcome._replace(causes=()) if outcome.causes else outcome
        elif node.state is State.REFUSED and node.cause.reason is not Reason.HELD:
            item.outcome = outcome._replace(action=Action.FAILED, causes=(node.cause,))
        else:
            action = None if node.state is State.SET_ASIDE else Action.SKIPPED
            item.outcome = outcome._replace(action=action, causes=(replace(node.cause, fatal=False),))


class _Attempt:
    def __init__(self, work: ObjectWork, item: Item) -> None:
        self._work, self._item, self._client = work, item, work.cluster.client
        self._desired, self._outcome = item.desired, item.outcome
        self._begun = item.outcome.change if item.outcome.is_sent else None

    def run(self) -> Result:
        obstacle = self._obstacle()
        is_first = not (obstacle or self._item.action)
        goes_on = is_first and not self._work.is_idle(Item(self._desired, self._outcome))
        return Result((self._desired, self._outcome), obstacle, goes_on)

    def interrupt(self) -> Result:
        """A request cannot be called back. If it is a write, `is_sent` makes the task report a change."""
        outcome = self._outcome
        text = f"{self._desired.ref} was still being {self._work.verb} when the task ended."
        cause = next(iter(outcome.causes), Cause(Reason.TIMED_OUT, text, "Raise wait_timeout, and run again."))
        return Result((self._desired, outcome), None if outcome.action else Obstacle(cause, FOREVER))

    def _obstacle(self) -> Obstacle | None:
        earlier = self._outcome.causes
        try:
            if self._item.action is Action.FAILED:
                return Obstacle(earlier[0])
            if self._item.action:
                self._outcome = self._work.follow_up(self._item)
            else:
                self._settle()
        except Refusal as refusal:
            return refusal.obstacle
        except Unusable as error:
            return Obstacle(Cause(error.reason, str(error), fatal=True, status=error.status), stops_all=True)
        except (ApiError, Unreachable) as error:
            if self._client.deadline.passed and earlier:
                return Obstacle(earlier[0], FOREVER)  # our own deadline cut it short; the earlier cause says more
            is_deleted = self._begun and self._begun.then and self._outcome.live is None
            verb = "created again, after it had been deleted" if is_deleted else self._work.verb
            return interpret(self._desired, error, verb)
        return None

    def _settle(self) -> None:
        self._desired = self._work.identify(self._item)
        live = self._work.read(self._item, self._desired)
        for race in range(_RACES):
            self._outcome = self._outcome._replace(live=live)
            result = self._try(live)
            if isinstance(result, Applied) and self._take(result):
                return
            if isinstance(result, Applied) and result.live and result.live is not live:
                live = result.live
                continue
            if isinstance(result, Retry) and race == _RACES - 1:
                raise result.error
            self._client.deadline.sleep(random.uniform(0, 0.02 * race))
            live = self._client.find(self._desired.path) if self._desired.ref.name else None
        text = f"{self._desired.ref} changes faster than it can be read and written."
        raise Refusal(Cause(Reason.CONFLICT, text, "Find out what keeps writing it with k8s_batch_wait."), FOREVER)

    def _try(self, live: Object | None) -> Applied | Retry:
        change = None
        result: Applied | Retry | Refused
        try:
            change = self._work.decide(self._item, self._desired, live, self._begun)
        except (ApiError, Unreachable) as error:
            result = failure(error, live)
        except Refusal as refusal:
            result = Refused(refusal)
        else:
            result = self._execute(change)
        while isinstance(result, Refused):
            change = self._work.instead(self._desired, live, change, result.error)
            result = self._execute(change)
        return result

    def _execute(self, change: Change) -> Applied | Retry | Refused:
        mode = self._work.mode
        if mode is Mode.PLAN or (mode is Mode.TRY and change.is_tried):
            return Applied(change, change.after or change.before)
        if mode is Mode.TRY:
            return execute(self._client, self._desired, change, dry=True)
        earlier = self._outcome
        if change.writes and change.act is not Act.NOTHING and not earlier.is_sent:
            self._outcome = earlier._replace(change=change, is_sent=True)
        try:
            result = execute(self._client, self._desired, change)
        except Unusable:
            self._outcome = earlier
            raise
        if isinstance(result, Retry) or (isinstance(result, Refused) and not result.may_be_written):
            self._outcome = earlier
        if self._outcome.is_sent:
            self._begun = self._outcome.change
        elif isinstance(result, Retry):  # the other write may have been our own, whose reply was lost
            self._begun = change
        return result

    def _take(self, applied: Applied) -> bool:
        """Whether the object is settled. Of several Changes, the first says what has happened to it."""
        change, is_real = applied.change, self._work.mode is Mode.WRITE
        first = None if self._desired.resource and self._desired.resource.is_request else self._begun
        if first and (first.act is not Act.NOTHING or change.act is Act.NOTHING):
            taken = tuple(dict.fromkeys((*first.taken, *change.taken)))
            change = first._replace(after=change.after, taken=taken, warnings=(*first.warnings, *change.warnings))
        if is_real and applied.change.clears_the_way:
            self._begun = change
            return False
        if name := not self._desired.ref.name and dig(change.after, "metadata", "name"):
            self._desired = self._desired._replace(ref=self._desired.ref._replace(name=name))
        done = change._replace(writes=(), then=()) if is_real else change
        at = self._client.now() if change.act.action in CHANGES else 0.0
        self._outcome = Outcome(change.act.action, done, applied.live, written_at=at)
        return True
