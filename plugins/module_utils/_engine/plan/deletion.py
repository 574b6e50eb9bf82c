"""The one rule for deleting. Every deletion asks it first, whether we or Helm will carry it out.

An object that someone has named for removal goes. One that would go by the way, since it has left a set or a chart or
a rollback takes it back, goes only if nothing is lost by that. docs/reference/deleting.md has the rule as a table.
"""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..._base import marks
from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, dig, ref_of
from ..._base.reasons import Reason
from ..._base.words import clip, some
from ..._cluster.cluster import Cluster
from ..._kube import managed_fields
from ..._kube.dependents import Dependents, is_terminating
from ..._kube.kinds import CLAIM, CLAIMS, CRD, NAMESPACE, is_builtin
from ..model import Act, Change, Item, Keep, Ruling
from .holders import Holder, command_to_leave_set
from .users import Users

HELM_POLICY = "helm.sh/resource-policy"
# By annotation, or for Flux by label too: the entries of its value that ask for an object to be kept.
_MARKS_FOR_KEEPING = {
    HELM_POLICY: ("keep",),
    "argocd.argoproj.io/sync-options": ("prune=false", "prune=confirm", "delete=false", "delete=confirm"),
    "kustomize.toolkit.fluxcd.io/prune": ("disabled",),
    "cli-utils.sigs.k8s.io/on-remove": ("keep",),  # of kpt and Config Sync, as is the next
    "client.lifecycle.config.k8s.io/deletion": ("detach",),
}
_HOLD_DATA = {
    CLAIM: "its volume may go with it",
    "PersistentVolume": "it stands for stored data",
    NAMESPACE: "everything in it would go with it",
    CRD: "every object of its kind would go with it",
}
# Any other custom object may stand for a database or a bucket. These only route or observe, and one that stayed after
# it was switched off would leave a door open.
_HOLD_NO_DATA = {
    "monitoring.coreos.com": ("PodMonitor", "Probe", "PrometheusRule", "ScrapeConfig", "ServiceMonitor"),
    "gateway.networking.k8s.io": ("GRPCRoute", "HTTPRoute", "ReferenceGrant", "TCPRoute", "TLSRoute", "UDPRoute"),
    "networking.istio.io": ("DestinationRule", "ServiceEntry", "VirtualService"),
    "projectcontour.io": ("HTTPProxy",),
    "route.openshift.io": ("Route",),
    "traefik.io": ("IngressRoute", "IngressRouteTCP", "IngressRouteUDP", "Middleware"),
}
_CONTAINERS = (NAMESPACE, CRD)


@dataclass(frozen=True)
class Circumstances:
    """What the rule needs to know of the change that deletes."""

    holder: Holder | None = None  # the set or release on whose behalf
    prune_kinds: tuple[str, ...] = ()
    option: str = ""  # by which the user sets those; empty if there is no way to
    staying: Sequence[Object] = field(default=(), repr=False)  # its other objects, as it leaves them
    gone: Sequence[Object] = field(default=(), repr=False)  # that it has named too, and that are deleted elsewhere
    assumes_rollouts: bool = False  # as check mode does of a task that waits: the old Pods will have been replaced
    read_by: Mapping[Ref, Ref] = field(default_factory=dict)  # the Secrets that a Pod has read, each with that Pod
    recreates: bool = False  # the object comes back at once, so only its data is at stake
    is_a_hook: bool = False  # a custom object that is one does a job, unless it owns data
    may_empty: bool = False  # the task names nothing but Namespaces and CRDs, and so means their contents
    heeds_marks: bool = False  # the objects are named only by the name of their set or stack
    holders: Mapping[Ref, Holder] = field(default_factory=dict)  # in place of `holder`, if it is for several
    kept: Mapping[Ref, Ruling] = field(default_factory=dict)  # what has been settled for the stack as a whole


def rule_on(
    cluster: Cluster, circumstances: Circumstances, unnamed: Sequence[Object] = (), named: Sequence[Object] = ()
) -> dict[Ref, Ruling]:
    """For live objects. It writes nothing, and raises if one that is named may not go."""
    return _Rule(cluster, circumstances).rule_on(unnamed, named)


def plan_deletions(
    cluster: Cluster,
    circumstances: Circumstances,
    unnamed: Sequence[Item] = (),
    named: Sequence[Item] = (),
    occasion: str = "it was not deleted",
    act: Act = Act.DELETE,
) -> list[Item]:
    """The same objects, each skipped or with its deletion planned. `occasion` and `act` are for the unnamed ones."""
    due, asked = ([item for item in group if item.live and not item.action] for group in (unnamed, named))
    if not (due or asked):
        return [*unnamed, *named]
    kept = [item.live for item in unnamed if item.action and item.live]
    rulings = rule_on(
        cluster,
        replace(circumstances, staying=[*circumstances.staying, *kept]),
        [item.live or {} for item in due],
        [item.live or {} for item in asked],
    )
    ruled = {item: obeying(item, rulings[ref_of(item.live or {})], occasion, act) for item in due}
    ruled |= {item: obeying(item, rulings[ref_of(item.live or {})]) for item in asked}
    return [ruled.get(item, item) for item in (*unnamed, *named)]


def obeying(item: Item, ruling: Ruling, occasion: str = "it was not deleted", act: Act = Act.DELETE) -> Item:
    change = Change(act, item.live, ruling=ruling, warnings=ruling.unchecked, is_tried=False)
    if not ruling.keep:
        return item.planned(change)
    note = f"{occasion}, as {ruling.why}"
    told = [f"{note}. {ruling.next_step}"] if ruling.next_step else []  # otherwise it is as someone has meant it to be
    return item.settled(change._replace(act=Act.SKIP, note=note, warnings=(*change.warnings, *told)))


def holds_data(ref: Ref) -> str:
    """Why every object of its kind does, or nothing."""
    if is_builtin(ref) or ref.kind in _HOLD_NO_DATA.get(ref.group, ()):
        return _HOLD_DATA.get(ref.type, "")
    return "its operator may delete data with it"


def is_container(ref: Ref) -> bool:
    return ref.type in _CONTAINERS


class _Rule:
    def __init__(self, cluster: Cluster, circumstances: Circumstances) -> None:
        self._given, self._contents = circumstances, Dependents(cluster)
        staying = {ref_of(obj): obj for obj in circumstances.staying}
        self._users = Users(self._contents, staying, circumstances.assumes_rollouts)

    def rule_on(self, unnamed: Sequence[Object], named: Sequence[Object]) -> dict[Ref, Ruling]:
        rulings = {ref_of(obj): self._as_anothers(obj) or self._by_itself(obj) for obj in unnamed}
        rulings |= {ref_of(obj): self._as_anothers(obj) or self._as_named(obj) for obj in named}
        if not self._given.recreates:
            while self._keep_what_is_needed(unnamed, rulings):
                pass
        going = self._going(rulings)
        refusals, kept = [], [*self._given.staying, *(obj for obj in (*unnamed, *named) if ref_of(obj) not in going)]
        for obj in (*unnamed, *named):
            if (ref := ref_of(obj)) in going:
                rulings[ref] = replace(rulings[ref], takes=self._takes(obj, going))
        for obj in named:
            if (ref := ref_of(obj)) in going and is_container(ref) and not is_terminating(obj):
                rulings[ref], refusal = self._of_container(obj, rulings[ref], going, named, kept)
                refusals += [refusal] if refusal else []
        if refusals:
            raise self._refusal(refusals)
        emptied = {ref_of(obj) for obj in named if ref_of(obj) in going and is_container(ref_of(obj))}
        for obj in (*unnamed, *named) if emptied else ():  # the user has let them go with what is in them
            if rulings[ref_of(obj)].keep and not emptied.isdisjoint(self._contents.foundations(obj)):
                rulings[ref_of(obj)] = Ruling()
        return rulings

    def _going(self, rulings: Mapping[Ref, Ruling]) -> set[Ref]:
        return {ref for ref, ruling in rulings.items() if not ruling.keep} | set(map(ref_of, self._given.gone))

    def _as_anothers(self, live: Object) -> Ruling | None:
        holder = self._given.holders.get(ref_of(live), self._given.holder)
        if not (holder and (successor := holder.successor(live))) or ref_of(live) in self._given.kept:
            return self._given.kept.get(ref_of(live))
        is_in_set = dig(live, "metadata", "labels", marks.SET_LABEL) == holder.set_id
        step = f"Delete it yourself, or release it with `{command_to_leave_set(ref_of(live))}`." if is_in_set else ""
        return Ruling(Keep.ANOTHERS, f"{successor} now applies it", step)

    def _as_named(self, live: Object) -> Ruling:
        return (self._given.heeds_marks and _as_marked(live)) or Ruling()

    def _by_itself(self, live: Object) -> Ruling:
        ref, given = ref_of(live), self._given
        if not given.recreates and (marked := _as_marked(live)):
            return marked
        if pod := given.read_by.get(ref):
            return Ruling(Keep.READ, f"{pod} has started with it, and may have written data that needs it")
        if self._is_allowed(ref):
            return Ruling()
        why, unread = "" if given.is_a_hook and not is_builtin(ref) else holds_data(ref), list[str]()
        if not why and dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
            why = f"it owns a {CLAIM}"
        if not why:
            owned, unread = self._contents.owned_data(ref)
            why = f"it owns a {owned[0].kind}, {owned[0].name}" if owned else ""
        if not why:
            return Ruling(unchecked=_unchecked("it owns data", unread))
        keep = f"If it is to stay, say so with `{ref.kubectl('annotate', f'{HELM_POLICY}=keep')}`."
        allow = f", or add {ref.kind} to {given.option}{self._misspelt([ref])}" if given.option else ""
        return Ruling(Keep.DATA, why, f"Delete it yourself{allow}. {keep}")

    def _misspelt(self, refs: Iterable[Ref]) -> str:
        near = (difflib.get_close_matches(ref.kind, self._given.prune_kinds, 1, 0.75) for ref in refs)
        return next((f" in place of '{clip(found[0], 80)}'" for found in near if found), "")

    def _is_allowed(self, ref: Ref) -> bool:
        return any(map(ref.is_a, self._given.prune_kinds))

    def _keep_what_is_needed(self, unnamed: Sequence[Object], rulings: dict[Ref, Ruling]) -> bool:
        """Whether it has kept any. That may in turn need something."""
        going = self._going(rulings)
        due = [ref for ref in map(ref_of, unnamed) if ref in going]
        if not due:
            return False
        kept = [obj for obj in unnamed if ref_of(obj) not in going]
        carried: dict[Ref, Ref] = {}
        for obj in (*kept, *self._given.staying):
            carried.update(dict.fromkeys(self._contents.foundations(obj), ref_of(obj)))
        for ref in due:
            if ref in carried:
                rulings[ref] = Ruling(Keep.NEEDED, f"{carried[ref]} stays, and would go with it")
            elif users := self._users.of(ref, going):
                why = f"{some(map(str, users))} cannot do without it"
                rulings[ref] = Ruling(Keep.NEEDED, why, "It goes in the first run after that has ended.")
            elif unlisted := self._users.unlisted(ref):
                doubt = _unchecked("a workload needs it", unlisted)
                rulings[ref] = replace(rulings[ref], unchecked=tuple(dict.fromkeys((*rulings[ref].unchecked, *doubt))))
        return any(rulings[ref].keep for ref in due)

    def _takes(self, live: Object, going: Collection[Ref]) -> tuple[Ref, ...]:
        ref = ref_of(live)
        if is_terminating(live):
            return ()
        found = map(ref_of, self._contents.inside(live)[0]) if is_container(ref) else self._contents.owned_data(ref)[0]
        releases = self._contents.releases_in(ref.name) if ref.type == NAMESPACE else []
        own = {holder.release for holder in (self._given.holder, *self._given.holders.values()) if holder}
        return (
            *(one for one in found if one not in going),
            *(one for one in releases if f"{one.namespace}/{one.name}" not in own),
        )

    def _of_container(
        self, live: Object, ruling: Ruling, going: set[Ref], named: Sequence[Object], kept: Sequence[Object]
    ) -> tuple[Ruling, tuple[Ref, str] | None]:
        """With what stands against deleting a Namespace or CRD that is named, if anything does."""
        ref, (inside, unread) = ref_of(live), self._contents.inside(live)
        ruling = replace(ruling, unchecked=_unchecked("more goes with it", [kind.plural for kind in unread]))
        if self._given.may_empty or self._is_allowed(ref):
            return ruling, None
        declared = [*named, *self._given.gone]
        foreign = [str(ref_of(obj)) for obj in inside if going.isdisjoint(self._contents.origins(obj, declared))]
        if foreign:
            return ruling, (ref, f"{ref} would take {some(foreign, 5)} with it, which this task did not bring")
        if staying := [str(ref_of(obj)) for obj in kept if ref in self._contents.foundations(obj)]:
            return ruling, (ref, f"{ref} would take {some(staying, 5)} with it, which is to stay")
        # Few users may list every custom kind, so for a Namespace only the claims must be known.
        if unread and (ref.type == CRD or CLAIMS in unread):
            return ruling, (ref, f"what {ref} would take with it is not known, as {unread[0].plural} cannot be listed")
        return ruling, None

    def _refusal(self, refusals: list[tuple[Ref, str]]) -> ConvoyError:
        step = "Move or delete that first"
        if self._given.option:
            kinds = " and ".join(dict.fromkeys(ref.kind for ref, _why in refusals))
            step += (
                f", or if it may go, add {kinds} to {self._given.option}{self._misspelt(ref for ref, _why in refusals)}"
            )
        problem = f"Nothing was deleted: {some((why for _ref, why in refusals), 5)}."
        return ConvoyError(problem, f"{step}.", Reason.HOLDS_DATA)


def _as_marked(live: Object) -> Ruling | None:
    for section in ("annotations", "labels"):
        for key, values in _MARKS_FOR_KEEPING.items():
            given = str(dig(live, "metadata", section, key) or "").replace(" ", "")
            if found := next((entry for entry in given.split(",") if entry.lower() in values), ""):
                writers = {manager.name for manager in managed_fields.holders(live, ("metadata", section, key))}
                if writers != {marks.KEEP_MANAGER}:  # ours is only for one run of helm, which may have been killed
                    return Ruling(Keep.MARKED, f"it has the mark {key}: {found}")
    return None


def _unchecked(whether: str, unread: list[str]) -> tuple[str, ...]:
    return (f"whether {whether} was not checked, as this user may not read {some(unread)}.",) if unread else ()
