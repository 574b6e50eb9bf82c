"""An apply set: the record of where its members may be, and the search for those that have left it.

Members carry a label. The record, a ConfigMap, lists the kinds and namespaces to search. It is widened
before the first member is written and narrowed only after pruning, so an interrupted run loses nothing.
"""

from __future__ import annotations

import functools
import itertools
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._base import marks
from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, dig, entries
from ..._base.words import some
from ..._cluster import reads
from ..._cluster.cluster import Cluster
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError, Unreachable
from ..._kube import managed_fields
from ..model import Action, Item, Keep, Ruling
from ..plan.deletion import obeying
from ..plan.holders import Holder
from ..policy import Policy
from .records import Outdated, Record

FORMAT = "1"
HAS_LEFT = "it has left the apply set and was not pruned"


class Place(NamedTuple):
    group: str
    kind: str
    namespace: str


Namespaces = frozenset[str]


class Environments(NamedTuple):
    """Those that share an apply set, because no `namespace` was given to keep them apart.

    An environment is a set of namespaces that were applied together. It may grow and shrink from one run to the next.
    """

    own: Namespaces  # this run's, with those that it had before
    others: tuple[Namespaces, ...]

    @classmethod
    def of(cls, known: list[Namespaces], current: Namespaces) -> Environments:
        related = [group for group in known if group <= current or (current and current <= group)]
        earlier = related[0] if len(related) == 1 else current
        return cls(earlier | current, tuple(group for group in known if group != earlier))

    def among(self, occupied: set[str]) -> Environments:
        """Without those that have nothing left in a namespace of their own."""
        alive = (group for group in self.others if group <= self.own or (group - self.own) & occupied)
        return self._replace(others=tuple(alive))

    def may_be_anothers(self, namespace: str) -> bool:
        """An object outside any namespace may be anyone's."""
        return any(not namespace or namespace in group for group in self.others)

    def as_stored(self, still_used: set[str]) -> list[list[str]]:
        """`still_used` has "" if there are objects outside any namespace, which may be all that an environment has."""
        groups = (self.own, *self.others)
        kept = {group & still_used for group in groups if group & still_used or (not group and "" in still_used)}
        return sorted(sorted(group) for group in kept)


class ApplySet:
    def __init__(
        self, cluster: Cluster, name: str, namespace: str, policy: Policy, check_mode: bool, warnings: list[str]
    ) -> None:
        """Without a namespace its record is in the context's, and several environments may share it."""
        self._is_placed, self._policy = bool(namespace), policy
        namespace = self.namespace = namespace or cluster.client.connection.namespace
        self._cluster, self._check_mode, self._warnings = cluster, check_mode, warnings
        self.id, self.record = marks.set_id(namespace, name), record_of_set(namespace, name)
        self._record = Record(cluster.client, self.record, "apply set", policy.manager)
        self._is_loaded = False
        self._places: set[Place] = set()
        self._groups: list[list[str]] | None = None  # the namespaces of each environment, if the record has them
        self._added: set[Place] = set()  # by this run
        self._unsearched: set[Place] = set()
        self._environments: Environments | None = None

    @property
    def is_dissolved(self) -> bool:
        """Whether it is known to have no record."""
        return self._is_loaded and self._record.stored is None

    @property
    def holder(self) -> Holder:
        return Holder(set_id=self.id, own_managers=self._policy.own_managers)

    def load(self) -> bool:
        """Whether there is a record."""
        stored = self._record.load()
        self._places, self._groups = self._parse(stored) if stored else (set(), None)
        self._is_loaded = True
        return stored is not None

    def lacks_places_of(self, items: list[Item]) -> bool:
        return not _places_of(items) <= self._places

    def widen(self, items: list[Item]) -> None:
        self._added = _places_of(items) - self._places
        # A record without environments may hold several. Only the search before a pruning can tell.
        if self._groups is not None or not _namespaces(_places_of(items)) < _namespaces(self._places):
            self._environments = self._tell_apart(items, [])
        self._save(self._places | self._added)

    def forget_refused(self, items: list[Item]) -> None:
        """A place that this user may not write would later be one that it cannot search."""
        reached = [item for item in items if item.action is not Action.FAILED or item.changed or item.live]
        if refused := self._added - _places_of(reached):
            self._save(self._places - refused)

    def narrow(self, members: list[Item], departed: list[Item]) -> None:
        """Keep the places of members, and of what could not or must not be pruned."""
        kept = [item for item in departed if not item.is_going or item.troubled]
        if self._record.stored:
            self._save(self._unsearched | _places_of([*members, *kept]))

    def dissolve(self) -> None:
        if self._record.stored:
            self._save(set())

    @property
    def unlisted(self) -> list[str]:
        """The kinds of which this user may not list the members."""
        return sorted({place.kind for place in self._unsearched})

    def members(self) -> list[Item]:
        """All of them, for a task that has only the set's name."""
        if not self._is_placed and len(self._groups or _namespaces(self._places)) > 1:
            raise ConvoyError(
                f"The apply set of {self.record} may be shared by several environments, so nothing was deleted.",
                f"Give the manifests of the one that is to go. To remove all of it, set namespace: {self.namespace}.",
            )
        self._is_placed = True
        return self.departed([])

    def departed(self, members: list[Item]) -> list[Item]:
        """What we applied as part of the set and is not among its members now. Another environment's are skipped."""
        refs = {item.ref for item in members}
        uids = {dig(item.live, "metadata", "uid") for item in members}
        search = functools.partial(
            self._search, _places_of(members), {item.ref[:2]: item.desired.resource for item in members}
        )
        found = itertools.chain.from_iterable(self._cluster.workers.map(search, sorted(self._places)))
        departed = [item for item in found if item.ref not in refs and dig(item.live, "metadata", "uid") not in uids]
        if environments := self._tell_apart(members, departed):
            occupied = {item.ref.namespace for item in departed} | _namespaces(self._unsearched)
            self._environments = environments = environments.among(occupied)
            ruling, is_anothers = self._as_anothers(environments), environments.may_be_anothers
            return [obeying(item, ruling, HAS_LEFT) if is_anothers(item.ref.namespace) else item for item in departed]
        return departed

    def _tell_apart(self, members: list[Item], departed: list[Item]) -> Environments | None:
        if self._is_placed:
            return None
        current = _namespaces(_places_of(members))
        known = [Namespaces(group) for group in self._groups or ()]
        if self._groups is None and (earlier := _namespaces(self._places - self._added)):
            # Its namespaces count as one environment, unless another has an object of the same name as a member.
            names = {(item.ref.type, item.ref.name) for item in members if item.ref.namespace}
            elsewhere = (item.ref for item in departed if item.ref.namespace not in current)
            if any((ref.type, ref.name) in names for ref in elsewhere):
                known = [group for group in (earlier & current, earlier - current) if group]
            else:
                known = [earlier]
        return Environments.of(known, current)

    def _as_anothers(self, environments: Environments) -> Ruling:
        others = some(sorted(Namespaces().union(*environments.others) - environments.own))
        return Ruling(
            Keep.ANOTHERS,
            f"it may belong to another environment, in {others or 'the same namespaces'}",
            "Give each environment an apply_set of its own name. If there is only one, run once with namespace: "
            f"{self.namespace} to prune it.",
        )

    def _search(self, in_use: set[Place], known: Mapping[Any, Resource | None], place: Place) -> list[Item]:
        group, kind, namespace = place
        try:
            resource = known.get((group, kind)) or self._cluster.discovery.find_in_group(group, kind)
            if resource is None:
                return []
            found = reads.list_all(
                self._cluster.client, resource, namespace, {"labelSelector": f"{marks.SET_LABEL}={self.id}"}
            )
        except (ApiError, Unreachable) as error:
            what = f"{kind} objects in {namespace}" if namespace else f"{kind} objects"
            if isinstance(error, ApiError) and error.status == 403 and place not in in_use:
                self._unsearched.add(place)
                self._warnings.append(
                    f"The apply set may still have {what}, which this user may not list, so none was pruned. "
                    "One run by a user who may settles that."
                )
                return []
            raise ConvoyError(
                f"Nothing was pruned, because {what} cannot be listed: {error}.",
                "Repair that API or grant the right to list, and run again.",
            ) from None
        return [Item.found(obj, resource) for obj in found if self._labelled_by_us(obj)]

    def _labelled_by_us(self, obj: Object) -> bool:
        """Controllers copy labels, from a Service to its Endpoints for one."""
        if any(owner.get("controller") for owner in entries(obj, "metadata", "ownerReferences")):
            return False
        ours = {self._policy.manager, self._policy.patch_manager, *self._earlier_managers()}
        return any(
            manager.name in ours for manager in managed_fields.holders(obj, ("metadata", "labels", marks.SET_LABEL))
        )

    def _earlier_managers(self) -> set[str]:
        """Whoever wrote the record applied the set, perhaps under another field_manager."""
        return {manager.name for manager in managed_fields.managers(self._record.stored) if not manager.is_kubectl}

    def _parse(self, record: Object) -> tuple[set[Place], list[list[str]] | None]:
        try:
            if record["data"]["format"] == FORMAT:
                groups = json.loads(record["data"].get("environments", "null"))
                places = {Place(*row) for row in json.loads(record["data"]["places"])}
                return places, groups and [list(group) for group in groups]
        except (LookupError, TypeError, ValueError):
            pass
        raise ConvoyError(
            f"{self.record} is not an apply set record that this version can read.",
            "Upgrade the collection, or choose another apply_set name. Nothing was changed.",
        )

    def _save(self, places: set[Place], tries: int = 5) -> None:
        groups = None
        if self._environments:
            groups = self._environments.as_stored({place.namespace for place in places})
        if self._check_mode or (places, groups) == (self._places, self._groups) or not (places or self._record.stored):
            return
        data = {"format": FORMAT, "places": json.dumps(sorted(places))}
        if groups is not None:
            data["environments"] = json.dumps(groups)
        try:
            self._record.save(data if places else None)
        except Outdated:
            if not tries:
                raise
            known = self._places
            self.load()
            self._save(places | (self._places - known), tries - 1)
        else:
            self._places, self._groups = places, groups


def record_of_set(namespace: str, name: str) -> Ref:
    return Ref("", "ConfigMap", namespace, marks.SET_RECORD_PREFIX + name)


def _places_of(items: list[Item]) -> set[Place]:
    stored = (item for item in items if not (item.desired.resource and item.desired.resource.is_request))
    return {Place(item.ref.group, item.ref.kind, item.ref.namespace) for item in stored}


def _namespaces(places: set[Place]) -> Namespaces:
    return Namespaces(place.namespace for place in places if place.namespace)
