"""What flows through the engine: a document becomes what is desired, that a Change, and that an outcome.

All of these are frozen. An Item strings them together for one object, and each of its slots has one owner.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from .._base.objects import Object, Ref
from .._base.paths import Path, render
from .._base.reasons import Reason
from .._base.words import some
from .._base.yaml_reader import line_of
from .._cluster.discovery import Resource
from .policy import Form, Policy, Writer


class Action(Enum):
    """What a result says of an object."""

    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    DELETED = "deleted"
    PRUNED = "pruned"
    SKIPPED = "skipped"
    FAILED = "failed"


CHANGES = frozenset({Action.CREATED, Action.UPDATED, Action.DELETED, Action.PRUNED})


class Status(Enum):
    READY = "ready"
    PENDING = "pending"
    FAILED = "failed"
    UNCHECKED = "unchecked"

    @classmethod
    def worst_of(cls, statuses: Iterable[Status]) -> Status:
        """Of a release or a part, by those of its objects."""
        found = set(statuses)
        return next((one for one in (cls.FAILED, cls.PENDING, cls.READY) if one in found), cls.UNCHECKED)


@dataclass(frozen=True)
class Origin:
    """Where a document was written."""

    name: str
    line: int = 0  # 0: it was not text
    text: str = field(default="", repr=False)
    inside: tuple[str | int, ...] = ()  # its place in a List
    is_vaulted: bool = False

    def at(self, *path: str | int) -> str:
        if not self.line:
            return self.name
        steps = (*self.inside, *path)
        return f"{self.name}, line {line_of(self.text, self.line, steps) if steps else self.line}"

    def __str__(self) -> str:
        return f"{self.name}, line {self.line}" if self.line else self.name


@dataclass(frozen=True)
class Document:
    body: Object = field(repr=False)
    origin: Origin
    whole: bool  # otherwise a patch
    preconditions: Object = field(default_factory=dict)  # the resourceVersion and uid that it came with

    @property
    def is_inline(self) -> bool:
        return not self.origin.line


class Desired(NamedTuple):
    """A document with its place in the cluster, and the policy under which it is written."""

    ref: Ref
    api_version: str
    document: Document
    resource: Resource | None = None  # None while the kind is not served
    policy: Policy = Policy()
    earlier: Object | None = None  # as it was last declared, where Helm keeps that; empty if it is new

    @property
    def body(self) -> Object:
        return self.document.body

    @property
    def served(self) -> Resource:
        if self.resource is None:
            raise LookupError(f"{self.ref} is not served")
        return self.resource

    @property
    def path(self) -> str:
        return self.served.path(self.ref.namespace, self.ref.name)


class LogSource(NamedTuple):
    namespace: str
    pod: str
    container: str
    previous: bool
    secrets: tuple[str, ...] = ()  # that the container is given, and so might print


@dataclass(frozen=True)
class Cause:
    """One reason why objects are not ready. Causes with the same `key` (by default the text) are one."""

    reason: Reason
    text: str
    next_step: str = ""
    key: str = ""
    fatal: bool = False  # it cannot heal
    vague: bool = False  # nothing is known to be wrong; it may only be slow
    is_denied: bool = False  # a registry or an admission rule has said no, and not merely failed to answer
    usual_for: float = 0.0  # the seconds for which a healthy run may have it too
    log_source: LogSource | None = None
    log: tuple[str, ...] = ()
    status: int = 0  # HTTP's, if the server refused a write

    @property
    def identity(self) -> str:
        return self.key or self.text


class Field(NamedTuple):
    """A field, and the other manager that it was left to or taken from."""

    path: Path
    manager: str


def by_manager(fields: Iterable[Field], wording: str) -> str:
    """In words, as `{manager} changed {fields}` gives them."""
    grouped: dict[str, list[str]] = {}
    for path, manager in fields:
        grouped.setdefault(manager, []).append(render(path))
    return " and ".join(wording.format(manager=manager, fields=some(names)) for manager, names in grouped.items())


class Keep(Enum):
    """Why the rule for deleting keeps an object."""

    DATA = auto()
    NEEDED = auto()
    READ = auto()  # a Secret that a Pod has started with
    MARKED = auto()
    ANOTHERS = auto()


@dataclass(frozen=True)
class Ruling:
    """Of the rule for deleting, on one object. Without `keep` it goes."""

    keep: Keep | None = None
    why: str = ""
    next_step: str = ""
    takes: tuple[Ref, ...] = ()  # the data that goes with it
    unchecked: tuple[str, ...] = ()


class Write(NamedTuple):
    form: Form
    body: Object
    manager: str = ""
    version: str = ""  # it fails with 409 unless the object is still at this resource version
    force: bool = False
    is_strict: bool = False  # an unknown field is refused; an apply does that anyway


class Act(Enum):
    """What a Change does, in the word that a plan has for it."""

    CREATE = "created"
    UPDATE = "updated"
    RESTART = "restarted"  # an update that replaces running Pods
    RECREATE = "recreated"
    DELETE = "deleted"
    PRUNE = "pruned"
    NOTHING = "unchanged"
    GONE = "gone"  # it is to go, and has gone or is going already
    SKIP = "skipped"

    @property
    def action(self) -> Action:
        return _ACTIONS[self]


_AS_ACTION = {"restarted": "updated", "recreated": "updated", "gone": "unchanged"}
_ACTIONS = {act: Action(_AS_ACTION.get(act.value, act.value)) for act in Act}


class Change(NamedTuple):
    """What is to happen to one object. Check mode prints it, a run executes it, and a rollback inverts it."""

    act: Act
    before: Object | None = None
    after: Object | None = None  # as the server has shown it in a dry run, or has stored it
    writes: tuple[Write, ...] = ()  # NOTHING has some too, if our marks or the managedFields are behind
    note: str = ""
    taken: tuple[Field, ...] = ()  # from other managers
    left: tuple[Field, ...] = ()  # to them
    warnings: tuple[str, ...] = ()
    ruling: Ruling | None = None  # if it was to be deleted
    is_tried: bool = True  # otherwise the server has not seen it, and `after` is only what we would send
    is_contested: bool = False  # an apply has to be forced
    clears_the_way: bool = False  # its writes do only that, and the object is then planned again
    then: tuple[Write, ...] = ()  # of a recreation: these follow once the old object is gone
    edits: tuple[tuple[Path, Any], ...] = ()  # where it departs from the document; MISSING leaves a field out
    adopts: tuple[Path, ...] = ()  # fields that must go, and that no declaration has had


class Outcome(NamedTuple):
    """How far the loop has come with an object."""

    action: Action | None = None  # None until that is settled
    change: Change | None = None  # as planned, or as carried out
    live: Object | None = None  # as last read or written
    is_sent: bool = False  # a write has gone out that may have been carried out
    written_at: float = 0.0  # by the server's clock
    causes: tuple[Cause, ...] = ()  # why it has not been written
    held: str = ""  # if it was left untouched because of another object, whose causes it then has

    @classmethod
    def of(cls, change: Change, written_at: float = 0.0) -> Outcome:
        """Once nothing is left to do for it. What only its writes needed is let go of."""
        done = change._replace(writes=(), edits=())
        return cls(change.act.action, done, change.after or change.before, written_at=written_at)


class Health(NamedTuple):
    """What the watch has last seen of an object."""

    live: Object | None
    status: Status = Status.UNCHECKED
    verdict: str = ""
    reason: Reason = Reason.OTHER  # of that verdict
    causes: tuple[Cause, ...] = ()


_NO_CHANGE = Change(Act.NOTHING)
_NO_DOCUMENT = Document({}, Origin("the cluster"), False)
_FOUND = Policy(writer=Writer.NOBODY)


@dataclass(eq=False, repr=False)
class Item:
    """One object in one pass of the loop."""

    desired: Desired
    outcome: Outcome = Outcome()  # only the loop sets this; it may also settle the name or namespace in `desired`
    health: Health | None = None  # only the Tracker sets this
    warnings: tuple[str, ...] = ()  # anyone may add to these

    @classmethod
    def found(cls, obj: Object, resource: Resource, action: Action | None = None) -> Item:
        """For an object that is in the cluster and not in the input."""
        meta = obj["metadata"]
        ref = Ref(resource.group, resource.kind, meta.get("namespace", ""), meta["name"])
        return cls(Desired(ref, resource.api_version, _NO_DOCUMENT, resource, _FOUND), Outcome(action, live=obj))

    @classmethod
    def standing_for(cls, ref: Ref, api_version: str = "") -> Item:
        """A release, a part or a set, which a report counts and blames as it does an object."""
        return cls(Desired(ref, api_version, _NO_DOCUMENT))

    def as_it_is(self) -> Item:
        """Another item, which is only to be awaited."""
        return self.settled(Change(Act.NOTHING, self.live, self.live))

    def settled(self, change: Change, written_at: float = 0.0) -> Item:
        """Another item, for which the loop has nothing to do."""
        return Item(self.desired, Outcome.of(change, written_at), warnings=(*self.warnings, *change.warnings))

    def planned(self, change: Change) -> Item:
        """Another item, for which the loop is to execute this."""
        return Item(self.desired, Outcome(change=change, live=change.before), warnings=self.warnings)

    def refused(self, *causes: Cause) -> Item:
        return Item(self.desired, Outcome(Action.FAILED, live=self.before, causes=causes), warnings=self.warnings)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings += (text,)

    @property
    def ref(self) -> Ref:
        return self.desired.ref

    @property
    def body(self) -> Object:
        """Empty if it was only found."""
        return self.desired.document.body

    @property
    def action(self) -> Action | None:
        return self.outcome.action

    @property
    def change(self) -> Change:
        return self.outcome.change or _NO_CHANGE

    @property
    def changed(self) -> bool:
        return self.outcome.action in CHANGES or self.outcome.is_sent

    @property
    def is_going(self) -> bool:
        return self.change.act in (Act.DELETE, Act.PRUNE, Act.GONE)

    @property
    def before(self) -> Object | None:
        return self.change.before

    @property
    def written(self) -> Object | None:
        """As our write has left it, or would."""
        return self.change.after if self.outcome.action in CHANGES else None

    @property
    def live(self) -> Object | None:
        return (self.health or self.outcome).live

    @property
    def status(self) -> Status:
        if self.outcome.action is Action.FAILED:
            return Status.FAILED
        if self.outcome.causes or self.outcome.held:
            return Status.PENDING
        return self.health.status if self.health else Status.UNCHECKED

    @property
    def troubled(self) -> bool:
        return self.status in (Status.PENDING, Status.FAILED)

    @property
    def verdict(self) -> str:
        return self.health.verdict if self.health else ""

    @property
    def reason(self) -> Reason:
        return self.health.reason if self.health else Reason.OTHER

    @property
    def causes(self) -> tuple[Cause, ...]:
        return self.outcome.causes or (self.health.causes if self.health else ())


def by_collection(items: Iterable[Item]) -> dict[tuple[Resource, str], list[Item]]:
    """Items that one list or watch can serve."""
    groups: dict[tuple[Resource, str], list[Item]] = {}
    for item in items:
        if item.desired.resource and item.ref.name:
            groups.setdefault((item.desired.resource, item.ref.namespace), []).append(item)
    return groups
