"""Tells what is deployed, from the cluster alone: stacks, apply sets and releases, each with how it is doing."""

from __future__ import annotations

import contextlib
import datetime
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._base import marks
from .._base.errors import ConvoyError
from .._base.objects import Object, Ref, as_timestamp, dig, ref_of
from .._base.reasons import Reason
from .._base.words import some
from .._cluster import reads
from .._cluster.errors import Unusable
from .._engine import (
    Act,
    ApplySet,
    Batch,
    Cause,
    Change,
    Context,
    Field,
    Item,
    Options,
    Policy,
    Reporter,
    StalePod,
    StalePods,
    Status,
    Task,
    Writer,
    look_at,
    with_live,
)
from .._helm import revisions
from .._helm.context import ReleaseContext
from .._helm.hooks import phase_of, tests_in
from .._helm.jobs import any_failed
from .._helm.program import helm_for
from .._helm.releases import Release, ReleaseItem
from .._helm.removal import is_being_removed
from .._helm.repairs import drift_of
from .._helm.revisions import InstalledRelease
from .._kube.kinds import CONFIG_MAPS, JOB
from .._kube.masking import Redactor
from .record import PartRecord, StackRecord, count_lasting, set_name

_RUN = "Run the task that deploys it, which says more."


class Query(NamedTuple):
    namespace: str = ""  # empty for the context's
    name: str = ""
    everywhere: bool = False


@dataclass(eq=False)
class Deployed:
    """An apply set or a release, by itself or as a part."""

    name: str
    namespace: str
    is_release: bool
    entry: PartRecord | None = None
    facts: Object = field(default_factory=dict)  # of Helm's record
    items: list[Item] = field(default_factory=list)
    drift: list[tuple[Ref, Field, bool]] = field(default_factory=list)  # each with whether it is certain
    stale: list[StalePod] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    @property
    def status(self) -> Status:
        if self.unchecked and not self.items:
            return Status.UNCHECKED
        return Status.worst_of([Status.READY, *(item.status for item in self.items)])


class DeployedStack(NamedTuple):
    name: str
    namespace: str
    parts: list[Deployed]


@dataclass
class Inventory:
    stacks: list[DeployedStack] = field(default_factory=list)
    others: list[Deployed] = field(default_factory=list)  # that are no part of those
    unchecked: list[str] = field(default_factory=list)

    @property
    def everything(self) -> list[Deployed]:
        return [*(part for stack in self.stacks for part in stack.parts), *self.others]


def take_inventory(query: Query, options: Options, context: Context) -> tuple[Inventory, Reporter, Redactor]:
    """The reporter has the error, if there was one, and words the causes."""
    task, inventory = Task(context, options), Inventory()
    reporter = task.perform(lambda task: _Survey(task, inventory).take(query))
    return inventory, reporter, task.redactor


class _Survey:
    def __init__(self, task: Task, inventory: Inventory) -> None:
        self._task, self._inventory, self._client = task, inventory, task.cluster.client
        self._helm = task.cleanup.enter_context(helm_for(task, "helm"))  # it is never run
        self._stale = StalePods(self._client, task.redactor)

    def take(self, query: Query) -> None:
        inventory, namespace = self._inventory, query.namespace or self._client.connection.namespace
        where, sets = "" if query.everywhere else namespace, []
        with _unless_unreadable(inventory.unchecked, "The stacks and apply sets"):
            for obj in reads.list_all(self._client, CONFIG_MAPS, where, metadata_only=True):
                ref = ref_of(obj)
                if (name := _after(marks.STACK_RECORD_PREFIX, ref.name)) and query.name in ("", name):
                    with _unless_unreadable(inventory.unchecked, f"The stack {name}"):
                        inventory.stacks.append(self._stack(ref.namespace, name))
                elif name := _after(marks.SET_RECORD_PREFIX, ref.name):
                    sets.append(Deployed(name, ref.namespace, is_release=False))
        releases = []
        with _unless_unreadable(inventory.unchecked, "The releases"):
            latest = {one.release: one for one in revisions.history(self._client, where, query.name)}
            releases = [
                Deployed(name, place, True) for (place, name), one in latest.items() if one.status != "uninstalled"
            ]
        known = {(one.is_release, one.namespace, one.name) for one in inventory.everything}
        for one in sorted((*sets, *releases), key=lambda one: (one.namespace, one.name)):
            if (one.is_release, one.namespace, one.name) not in known and query.name in ("", one.name):
                inventory.others.append(one)
        # Each of these has its own reads done by the cluster's workers.
        with ThreadPoolExecutor(self._task.options.concurrency) as pool:
            list(pool.map(self._read, inventory.everything))
        awaited: dict[Ref, Item] = {}
        for one in inventory.everything:
            one.items = [item if item.troubled else awaited.setdefault(item.ref, item) for item in one.items]
        look_at(self._task, list(awaited.values()))

    def _stack(self, namespace: str, name: str) -> DeployedStack:
        record = StackRecord(self._client, namespace, name)
        record.load()
        parts = []
        for entry in record.entries.values():
            place, _, release = entry.release.partition("/")
            parts.append(Deployed(release or set_name(name, entry.name), place or namespace, bool(release), entry))
        return DeployedStack(name, namespace, parts)

    def _read(self, one: Deployed) -> None:
        with _unless_unreadable(one.unchecked, "Its objects"):
            (self._read_release if one.is_release else self._read_set)(one)
        self._task.redactor.learn(item.live for item in one.items)
        for item in one.items:
            with _unless_unreadable(one.unchecked, "Whether its Pods are on stale configuration"):
                one.stale += self._stale.of(item.live) if item.live else ()

    def _read_set(self, one: Deployed) -> None:
        apply_set = ApplySet(self._task.cluster, one.name, one.namespace, Policy(), True, [])
        members = apply_set.members() if apply_set.load() else []
        if apply_set.unlisted:
            one.unchecked.append(f"This user may not list its objects of the kind {some(apply_set.unlisted, 10)}.")
        kept = one.entry.kept if one.entry else ()
        one.items = [_as_found(item) for item in members if str(item.ref) not in kept]
        if one.entry and (found := count_lasting(one.items)) < one.entry.objects and not one.unchecked:
            text = f"The part {one.entry.name} has {found} of the {one.entry.objects} objects that were deployed."
            one.items.append(_flaw(one, Reason.MISSING, text, "Run its task with --check to see which are gone."))
        elif one.entry and not (members or one.entry.time):
            one.items.append(_flaw(one, Reason.MISSING, f"The part {one.entry.name} has not been deployed.", _RUN))

    def _read_release(self, one: Deployed) -> None:
        item = ReleaseItem(Release(one.name, one.namespace))
        context = ReleaseContext(self._task, self._helm, item.release, item, Batch())
        history = context.history()
        if not history or history[-1].status == "uninstalled":
            if not (history and is_being_removed(history[-1])):  # or else it was pruned, and has left something
                one.items = [_flaw(one, Reason.MISSING, f"Release {item.release} is not installed.", _RUN)]
            return
        installed = context.read(history[-1])
        stored, revision = installed.stored, installed.revision
        context = replace(context, release=replace(item.release, values=stored.get("config") or {}))
        self._task.redactor.learn_what_secrets_got([context.release.values], [*installed.objects, *installed.hooks])
        chart, ready = dig(stored, "chart", "metadata"), str(revision.labels.get(marks.READY_LABEL))
        one.facts = {
            "chart": dig(chart, "name"),
            "version": dig(chart, "version"),
            "app_version": dig(chart, "appVersion") or "",
            "revision": revision.number,
            "ready_revision": int(ready) if ready.isdecimal() else None,
            "time": _in_utc(dig(stored, "info", "last_deployed")),
        }
        found = with_live(
            self._task.cluster, context.desired(context.stamped(installed.objects), context.policy(wakes=True))
        )
        one.items = [_as_found(each) for each in found if each.live or each.ref.type not in (JOB, "Pod")]
        one.items += [_flaw(one, Reason.HELM, text, _RUN) for text in _flaws_of(installed)]
        one.drift = drift_of(context, installed, found) if revision.status == "deployed" else []
        one.unchecked += item.warnings
        one.facts["notes"] = self._helm.without_values(str(dig(stored, "info", "notes") or ""), context.release)


def _flaws_of(installed: InstalledRelease) -> Iterator[str]:
    """That its objects may not show."""
    revision = installed.revision
    if revision.status != "deployed":
        yield f"Revision {revision.number} of Release {revision} is {revision.status}."
    if any(phase_of(hook) == "Failed" for hook in tests_in(installed.stored)):
        yield f"Release {revision} has failed its test."
    if any_failed(revision):
        yield f"A Job of Release {revision} has failed."


def _as_found(item: Item) -> Item:
    desired = item.desired._replace(policy=Policy(writer=Writer.NOBODY))
    if desired.resource is None:
        text = f"The cluster no longer serves the kind of {item.ref}."
        return Item(desired).refused(Cause(Reason.NOT_SERVED, text, _RUN, fatal=True))
    return Item(desired).settled(Change(Act.NOTHING, item.live, item.live))


def _flaw(one: Deployed, reason: Reason, text: str, step: str) -> Item:
    ref = Ref("", "Release" if one.is_release else "ApplySet", one.namespace, one.name)
    return Item.standing_for(ref).refused(Cause(reason, text, step, fatal=True))


def _after(prefix: str, name: str) -> str:
    return name.removeprefix(prefix) if name.startswith(prefix) else ""


def _in_utc(timestamp: object) -> str:
    """Helm writes the time of its own host, to the nanosecond."""
    text = re.sub(r"\.\d+", "", str(timestamp)).replace("Z", "+00:00")
    with contextlib.suppress(ValueError):
        return as_timestamp(datetime.datetime.fromisoformat(text).timestamp())
    return ""


@contextlib.contextmanager
def _unless_unreadable(unchecked: list[str], what: str) -> Iterator[None]:
    """An outage ends the task. A missing right or a damaged record concerns only that."""
    try:
        yield
    except ConvoyError as error:
        if getattr(error, "transient", False) or isinstance(error, Unusable):
            raise
        if (text := f"{what} could not be checked: {str(error).rstrip('.')}.") not in unchecked:
            unchecked.append(text)
