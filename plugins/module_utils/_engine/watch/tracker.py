"""Keeps each item's readiness up to date from the watches. For an object that is going, ready means gone."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from ..._base.objects import Object, dig, revision
from ..._base.reasons import Reason
from ..._cluster.client import Client
from ..._cluster.following import WatchEvent
from ..._cluster.repeats import share_field_trees, share_spec
from ..._kube.dependents import is_terminating
from ..._kube.kinds import JOB, WORKLOADS, is_builtin
from ..explain.crashes import UNSTEADY
from ..explain.finalizers import why_it_stays
from ..judge.judge import Judge
from ..judge.verdict import Verdict, failed, pending, ready
from ..model import Action, Cause, Health, Item, Status
from .feeds import Feeds
from .overwrites import Overwrites

# Some verdicts change with time alone. Thousands of objects are asked for that less often than a few.
_REJUDGED_PER_SECOND = 400
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.5, 4.0

_Key = tuple[object, str, str, bool]


class Tracker:
    """It alone sets an item's `health`."""

    def __init__(self, client: Client, judge: Judge, feeds: Feeds, overwrites: Overwrites | None) -> None:
        """Without `overwrites` the objects are another's, who may change or delete them."""
        self._client, self.judge, self.feeds, self._overwrites = client, judge, feeds, overwrites
        self._items: dict[_Key, Item] = {}
        self._unready: dict[Item, None] = {}
        self._unwatched: list[Item] = []
        self._warning: dict[Item, str] = {}
        self._rejudged_at = 0.0
        self._doubted: set[Item] = set()  # not believed to be ready, whatever their status says
        self._suspects: set[Item] = set()  # doubted again whenever they have not been ready
        self._overdue: set[Item] = set()
        self._holding: dict[Item, bool] = {}  # others back, and whether they name it
        self.admits: Callable[[Object], bool] = lambda obj: True  # of the objects that a label selector finds
        self.on_change: Callable[[Item, Object, Object], None] | None = None

    @property
    def items(self) -> list[Item]:
        return list(self._items.values())

    @property
    def unready(self) -> list[Item]:
        """Kept apart, so that a turn of the loop costs nothing for what is ready."""
        return list(self._unready)

    def add(self, items: list[Item]) -> None:
        for item in filter(self._can_be_awaited, items):
            self.forget([item])
            self._items[self._key(item)] = item
            self._see(item, item.live)
            is_watched = self._may_change(item)
            if is_watched:
                self._unwatched.append(item)
            if self._overwrites and not item.is_going:
                self._overwrites.add(item, is_watched)

    def blame(self, item: Item, causes: Iterable[Cause]) -> None:
        """What is ready has no causes."""
        if item.health:
            item.health = item.health._replace(causes=tuple(causes) if item.troubled else ())

    def fail(self, item: Item) -> None:
        self._record(item, failed(item.verdict, item.reason))

    def give_up(self, items: list[Item]) -> None:
        """They have failed, even if they become ready while others are awaited."""
        self._overdue.update(items)
        for item in items:
            self.fail(item)

    def forget(self, items: list[Item]) -> None:
        for item in items:
            if known := self._items.pop(self._key(item), None):
                self._unready.pop(known, None)
                self._warning.pop(known, None)

    def doubt(self, items: list[Item]) -> None:
        """Before they are added. Each counts as ready only once `believe` has been told so."""
        self._suspects.update(items)
        self._doubted.update(items)

    def holds_back(self, item: Item, by_name: bool) -> None:
        """Before it is added: other objects are written once this is ready."""
        self._holding[item] = by_name

    def believe(self, items: list[Item], but: Collection[Item]) -> None:
        for item in items:
            if (item in but) != (item in self._doubted):
                self._doubted ^= {item}
                self._rejudge(item)

    def follow(self) -> None:
        self.feeds.follow(self._unwatched)
        self._unwatched = []
        if self._overwrites:
            self._overwrites.begin()

    def pump(self) -> None:
        self._count(final=False)
        for change in self.feeds.changes():
            self._take(change)
        pause = min(max(_SHORTEST_PAUSE, len(self._unready) / _REJUDGED_PER_SECOND), _LONGEST_PAUSE)
        if self._client.deadline.now() - self._rejudged_at >= pause:
            self._rejudged_at = self._client.deadline.now()
            waiting = [item for item in self._unready if item.status is Status.PENDING]
            if any(item.ref.type in WORKLOADS for item in waiting):
                self.judge.workloads_pending_at = self._client.now()
            for item in waiting:
                self._rejudge(item)

    def catch_up(self) -> None:
        """First what is pending. If that leaves nothing to blame, what seemed ready may be out of date as well."""
        for change in self.feeds.afresh([item for item in self._unready if item.status is Status.PENDING]):
            self._take(change)
        if not self._unready:
            for change in self.feeds.afresh([item for item in self.items if not item.is_going]):
                self._take(change)

    def finish(self) -> None:
        self._count(final=True)
        for item, message in self._warning.items():
            item.warn(f"{message}.")

    def _count(self, final: bool) -> None:
        for item, now in self._overwrites.recount(final) if self._overwrites else ():
            if now is None:
                self._take_loss(item, None)
            else:
                self._see(item, now)

    def _key(self, item: Item) -> _Key:
        """One Helm release may create what another has deleted."""
        return item.desired.resource, item.ref.namespace, item.ref.name, item.is_going

    def _can_be_awaited(self, item: Item) -> bool:
        resource = item.desired.resource
        if item.action in (Action.FAILED, Action.SKIPPED) or (resource and resource.is_request):
            return False
        # We have patched an object that is being deleted only to take its finalizers off.
        return item.is_going or not (self._is_ours(item) and item.desired.earlier is None and is_terminating(item.live))

    def _is_ours(self, item: Item) -> bool:
        """So that, if it disappears, it will not come back by itself."""
        return bool(self._overwrites and item.body)

    def _may_change(self, item: Item) -> bool:
        if item.troubled or item.is_going:
            return item.troubled
        return bool(self.on_change) or not self.judge.is_settled_by_existing(item)

    def _see(self, item: Item, live: Object | None) -> None:
        item.health = item.health._replace(live=live) if item.health else Health(live)
        self._rejudge(item)

    def _rejudge(self, item: Item) -> None:
        if item in self._overdue:
            return
        if item.is_going:
            self._record(item, pending("being deleted", Reason.DELETED) if item.live else ready())
            self.blame(item, [why_it_stays(item.ref, item.live)] if item.live else [])
            return
        if self._overwrites and (said := self._overwrites.of(item)):
            self._record(item, failed(said, Reason.OVERWRITTEN))
            return
        verdict = self.judge.verdict(item, item.live) if item.live else pending("it does not exist", Reason.MISSING)
        if verdict.status is Status.READY and item in self._doubted:
            verdict = pending(UNSTEADY, Reason.UNSTEADY)
        elif verdict.status is not Status.READY and item in self._suspects:
            self._doubted.add(item)
        self._record(item, self._as_needed(item, verdict) if item in self._holding else verdict)

    def _as_needed(self, item: Item, verdict: Verdict) -> Verdict:
        """What is only taken for ready must not let others go in silence."""
        if verdict.reason is Reason.SUSPENDED:
            return pending(verdict.message, verdict.reason)
        is_assumed = verdict.warn or (verdict.message and not is_builtin(item.ref))
        if verdict.status is Status.READY and is_assumed and self._holding[item]:
            return ready(f"{verdict.message}, and what depends on it was not held any longer", warn=True)
        return verdict

    def _take(self, change: WatchEvent) -> None:
        place = change.scope.resource, change.scope.namespace, change.name
        if going := self._items.get((*place, True)):
            self._take_removal(going, change)
        item, obj = self._items.get((*place, False)), change.obj
        if change.scope.names is None and change.gone:
            self.forget([item] if item else [])  # whatever matches the labels now is what we wait for
        elif item is None:
            if obj and change.scope.names is None and self.admits(obj):
                self.add([Item.found(obj, change.scope.resource, Action.UNCHANGED)])
        elif obj and 0 < revision(obj) <= revision(item.live or {}) and not change.gone:
            return  # history from before what we know
        elif change.gone or obj is None:
            self._take_loss(item, obj)
        else:
            if self.on_change and item.live:
                self.on_change(item, item.live, obj)
            if item.live and _uid(obj) != _uid(item.live) and self._is_ours(item):
                item.warn("something deleted it and created it again during the wait.")
            share_field_trees(obj)
            share_spec(obj, item.live or {})
            self._see(item, obj)

    def _take_removal(self, item: Item, change: WatchEvent) -> None:
        if item.live is None or (change.obj and 0 < revision(change.obj) < revision(item.live)):
            return
        is_gone = change.gone or _uid(change.obj) != _uid(item.live)
        self._see(item, None if is_gone else change.obj)

    def _take_loss(self, item: Item, last: Object | None) -> None:
        known = item.live or {}
        if last and known and (_uid(last) != _uid(known) or revision(last) < revision(known)):
            return  # the end of a predecessor of the same name
        if item.ref.type == JOB and dig(known, "spec", "ttlSecondsAfterFinished") is not None:
            self._see(item, last or known)
            verdict = self.judge.verdict(item, last or known)
            if verdict.status is Status.PENDING:
                why = "it deleted itself before its end was seen, so its outcome is unknown"
                verdict = failed(why, Reason.OUTCOME_LOST)
            self._record(item, verdict)
        elif self._is_ours(item):
            self._record(item, failed("something deleted it during the wait", Reason.DELETED))
        else:
            self._see(item, None)

    def _record(self, item: Item, verdict: Verdict) -> None:
        item.health = Health(item.live, verdict.status, verdict.message, verdict.reason, item.causes)
        if item.troubled:
            self._unready[item] = None
        else:
            self._unready.pop(item, None)
        if verdict.warn:
            self._warning[item] = verdict.message
        else:
            self._warning.pop(item, None)


def _uid(obj: Object | None) -> str:
    return str(dig(obj, "metadata", "uid"))
