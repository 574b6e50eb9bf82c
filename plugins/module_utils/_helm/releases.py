"""A release that a task asks for, what is planned for it, and what has come of that."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from .._base.errors import ConvoyError
from .._base.graphs import cycle_in
from .._base.objects import Object, Ref
from .._base.reasons import Reason
from .._base.words import did_you_mean, some
from .._engine import CHANGES, Action, Cause, Field, Item, Restarts, Status
from .revisions import InstalledRelease, Revision

if TYPE_CHECKING:
    from .chart import Chart

REHEARSAL_FAILED = "The rehearsal of Release {} has failed, so it was not written."


@dataclass(frozen=True, eq=False)
class Release:
    name: str
    namespace: str = ""  # empty for the context's
    chart: str = ""
    repo: str = ""
    version: str = ""
    values: Object = field(default_factory=dict, repr=False)
    vaulted: Sequence[str] = field(default=(), repr=False)  # those of them that come from vaulted files
    needs: Sequence[str] = ()
    create_namespace: bool = False
    absent: bool = False
    labels: Mapping[str, str | None] = field(default_factory=dict)  # None: it is to be removed
    plain_http: bool = False
    login: Object = field(default_factory=dict, repr=False)  # under the keys of Helm's list of repositories
    dependency_update: bool = False
    take_ownership: bool = False
    inherits: frozenset[Ref] = frozenset()  # the objects that releases which it needs have given up
    heir_of: frozenset[str] = frozenset()  # the other sets, by id, and releases of its stack
    stack: str = ""  # the id of that
    is_pruned: bool = False  # it is absent without having been named
    create_only: Sequence[Object] = ()
    preserve: Sequence[Object] = ()
    test: bool = False
    timeout: int = 0  # for one run of helm, if that is to be less than the task's
    skip_crds: bool = False
    upgrade_crds: bool = True
    disable_hook: bool = False
    wait_before_hooks: bool | None = None  # None: nobody has said, so Helm waits, and we say that it does
    post_renderer: str = ""
    history_max: int | None = None
    drift: str = "correct"
    restarts: Restarts = Restarts.READ_ONCE
    on_conflict: str = "auto"
    reveal_values: bool = False
    driver: str = "secrets"  # for HELM_DRIVER; it follows from where Helm's record is found

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def may_inherit(self) -> bool:
        return bool(self.inherits or self.heir_of)

    @property
    def is_local(self) -> bool:
        return not self.repo and "://" not in self.chart and os.path.exists(self.chart)


class Leftovers(NamedTuple):
    """The objects that have left a release and still exist. They are put to the rule for deleting after the wait."""

    stubs: Sequence[Object] = ()  # their identity and uid
    gone: Sequence[Object] = ()  # that Helm deletes
    read_by: Mapping[Ref, Ref] = {}


class Settled(NamedTuple):
    chart: str  # the digest of what they were rendered from
    names: Sequence[str]


class Crds(NamedTuple):
    """What is to be done about the crds/ of a chart and its subcharts."""

    due: Sequence[Item] = ()
    is_left_to_helm: bool = False  # which then creates those that are due
    is_stale: bool = False  # others differ from the chart's, and stay as they are
    settled: Settled | None = None  # to be noted on the record


class ReleasePlan(NamedTuple):
    """The Changes of one release."""

    verb: str  # of Helm's hook events: install, upgrade, rollback or delete. Without one, we execute the Changes
    action: Action
    history: Sequence[Revision] = ()
    basis: InstalledRelease | None = None  # from which Helm starts
    target: InstalledRelease | None = None  # of a rollback
    crds: Crds = Crds()
    objects: Sequence[Item] = ()
    dropped: Sequence[Item] = ()  # that Helm would delete; those that stay are skipped
    hooks: Sequence[Item] = ()  # that will run; each has what is live now
    leftovers: Leftovers | None = None
    heads: tuple[Object, Object] = ({}, {})  # what a diff shows of the release itself
    labels: Mapping[str, str | None] = {}  # to change on its record
    drift: Sequence[tuple[Ref, Field]] = ()  # each with who has made the edit
    notices: Sequence[str] = ()  # warnings that are also shown at once, while the run can still be stopped
    causes: tuple[Cause, ...] = ()  # why it is not to be executed
    last_good: int = 0  # the revision that was last seen ready


class ReleaseOutcome(NamedTuple):
    action: Action | None = None
    plan: ReleasePlan | None = None
    items: Sequence[Item] = ()  # to await; of a release that has failed, what may explain that
    record: Revision | None = None  # of the revision that those are of
    revision: int = 0
    was_sent: bool = False  # helm, or we, have set out to write it
    causes: tuple[Cause, ...] = ()  # why it was not written, or has failed its test
    blocker: ReleaseItem | Item | None = None  # for which it was left alone
    looks_up: bool = False  # its chart may be rendered from what is in the cluster; only known if it was refused
    obsolete: Sequence[Revision] = ()  # of an uninstall; they go once the items have

    @property
    def changed(self) -> bool:
        return self.action in CHANGES or self.was_sent

    def with_items(self, successors: Mapping[Item, Item]) -> ReleaseOutcome:
        """With these in the place of its own, once more has been done to them."""
        items = [successors.get(item, item) for item in self.items]
        is_updated = self.action is Action.UNCHANGED and any(item.changed for item in items)
        return self._replace(action=Action.UPDATED if is_updated else self.action, items=items)

    @property
    def shown(self) -> list[Item]:
        """All that its plan and its run concern. Of what is known of one object, the latest."""
        plan = self.plan or ReleasePlan("", Action.UNCHANGED)
        return list({item.ref: item for item in (*plan.crds.due, *plan.dropped, *plan.hooks, *self.items)}.values())

    @property
    def is_done(self) -> bool:
        return self.action not in (None, Action.FAILED, Action.SKIPPED)

    @property
    def is_well(self) -> bool:
        is_written = self.action not in (Action.FAILED, Action.SKIPPED)
        return is_written and not (self.causes or any(item.troubled for item in self.items))


@dataclass(eq=False, repr=False)
class ReleaseItem:
    """One release in one pass of the loop."""

    release: Release
    after: list[ReleaseItem] = field(default_factory=list)  # these must be done first
    goes_first: bool = False  # another is removed once this is gone
    undoes: ReleaseOutcome | None = None  # it is to be rolled back from that
    outcome: ReleaseOutcome = ReleaseOutcome()  # only the loop sets this, and the task once that has ended
    chart: Chart | None = None  # as fetched and rendered. It may come from an earlier pass
    planned: ReleasePlan | None = None  # by an earlier pass, if that still holds
    warnings: list[str] = field(default_factory=list)

    @property
    def ref(self) -> Ref:
        return Ref("helm.sh", "Release", self.release.namespace, self.release.name)

    @property
    def causes(self) -> tuple[Cause, ...]:
        return (*self.outcome.causes[:1], *(one for item in self.outcome.items if item.troubled for one in item.causes))

    @property
    def status(self) -> Status:
        if self.outcome.action is Action.FAILED or (self.outcome.is_done and self.outcome.causes):
            return Status.FAILED
        return Status.worst_of(item.status for item in self.outcome.items)


class ReleaseRefused(ConvoyError):
    """Some of its objects cannot be written."""

    def __init__(self, problem: str, causes: Iterable[Cause]) -> None:
        super().__init__(problem)
        heading = [Cause(Reason.HELM, problem, "Mend the causes that follow, and run again.")] if problem else []
        self.causes = tuple(replace(cause, fatal=True) for cause in (*heading, *causes))


def in_order(releases: Sequence[Release], namespace: str) -> list[ReleaseItem]:
    """With their `needs` checked. `namespace` is for those that have none."""
    releases = [replace(release, namespace=release.namespace or namespace) for release in releases]
    created = {release.namespace for release in releases if release.create_namespace and not release.absent}
    # Any of them may be the first in its Namespace.
    items = [ReleaseItem(replace(release, create_namespace=release.namespace in created)) for release in releases]
    for item in items:
        if sum(other.ref == item.ref for other in items) > 1:
            raise ConvoyError(f"The release {item.release} is given twice.", "Remove one.")
        for needed in (_needed(item.release, name, items) for name in item.release.needs):
            if not item.release.absent:
                item.after.append(needed)
            elif needed.release.absent:
                needed.after.append(item)
                item.goes_first = True
    if circle := cycle_in({item: item.after for item in items}):
        names = some(str(item.release) for item in items if item in circle)
        raise ConvoyError(f"The needs of {names} form a circle.", "Remove one.")
    return items


def _needed(release: Release, name: str, items: list[ReleaseItem]) -> ReleaseItem:
    found = [other for other in items if name in (other.release.name, str(other.release))]
    said = f"{release} needs '{name}', which"
    if not found:
        near = did_you_mean(name, (other.release.name for other in items))
        raise ConvoyError(f"{said} is no release of this task.{near}", "Add it to the task, or take it out of needs.")
    if len(found) > 1:
        raise ConvoyError(f"{said} may be {some(str(other.release) for other in found)}.", "Write namespace/name.")
    if found[0].release.absent and not release.absent:
        raise ConvoyError(f"{said} this task removes.", "Remove both, or take it out of needs.")
    return found[0]
