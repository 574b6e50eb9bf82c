"""What goes from a stack: objects that have left a part, parts that have left the list, and parts that are absent.

The rule for deleting is asked once for all of it, before the first deletion. Then it goes against `needs`, a level at a
time: custom objects, which may need an operator, then releases, then the other objects. Namespaces go last of all.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .._base import marks
from .._base.objects import Object, Ref, dig, new_object, ref_of
from .._base.words import some
from .._engine import (
    Act,
    Batch,
    Circumstances,
    Graph,
    Holder,
    Item,
    Keep,
    Outcome,
    Policy,
    Ruling,
    Task,
    Waves,
    identify,
    obeying,
    rule_on,
    with_live,
)
from .._helm.context import ReleaseContext
from .._helm.leaving import is_still_due
from .._helm.passes import ReleasePass
from .._helm.releases import Release, ReleaseItem
from .._helm.removal import is_being_removed, objects_to_uninstall
from .._kube.dependents import Dependents, has_made
from .._kube.kinds import CLAIMS, NAMESPACE, is_builtin
from .context import StackContext
from .parts import Part, longest_paths
from .passes import Links, PartsPass
from .record import PartRecord

_HAS_LEFT = "it has left the stack and was not pruned"


@dataclass(eq=False)
class Leaver:
    """A part that goes, or from which objects do."""

    entry: PartRecord
    is_named: bool = False  # for removal, itself or by its stack
    members: list[Item] | None = None  # that stay, if the part does
    release: ReleaseItem | None = None
    items: list[Item] = field(default_factory=list)  # of a set each with its Change; of a release as they were found
    claims: list[Item] = field(default_factory=list)  # that its StatefulSets leave behind
    is_gone: bool = False  # the record can forget it


class Leaving:
    def __init__(self, context: StackContext, task: Task) -> None:
        self._context, self._task = context, task
        self.leavers: list[Leaver] = []
        self._kept: dict[Ref, Ruling] = {}

    @property
    def is_due(self) -> bool:
        releases = (one.release.outcome for one in self.leavers if one.release)
        is_forgotten = any(one.is_gone and one.entry.key in self._context.record.entries for one in self.leavers)
        return is_forgotten or any(one.changed for one in releases) or any(item.is_going for item in self.objects)

    @property
    def objects(self) -> list[Item]:
        return [item for one in self.leavers for item in (one.release.outcome.items if one.release else one.items)]

    @property
    def is_well(self) -> bool:
        releases = (one.release.outcome for one in self.leavers if one.release)
        return all(one.is_well for one in releases) and not any(item.troubled for item in self.objects)

    @property
    def takes_the_record(self) -> bool:
        home = Ref("", NAMESPACE, "", self._context.namespace)
        return any(item.ref == home and item.action and item.is_going for item in self.objects)

    def find(self, parts: PartsPass, links: Links) -> None:
        """Once the parts that stay have had their turn."""
        context, stack = self._context, self._context.stack
        listed = {context.entry_of(part).key: part for part in stack.parts}
        found = []
        for entry in context.entries():
            part = listed.get(entry.key)
            if not stack.selects(entry.name):
                continue
            if part is None or part.absent:
                found.append(self._survey(Leaver(entry, stack.absent or part is not None), part))
            elif members := parts.manifests.get(part):
                found.append(Leaver(entry, members=members, items=context.sets[entry.name].departed(members)))
            elif part.manifests:
                self._task.findings.warnings.append(f"The part {part.name} holds no objects, so none of it was pruned.")
        self.leavers = [one for one in found if one.is_named or one.is_gone or stack.prune]
        unpruned = [one for one in found if one not in self.leavers]
        staying = [item.live or item.body for item in parts.everything if item.body and not item.is_going]
        staying += [item.live for one in unpruned for item in one.items if item.live]
        if not stack.absent or stack.only:
            staying.append(new_object("v1", "ConfigMap", context.record.ref.name, {"namespace": context.namespace}))
        self.rule(Circumstances(staying=staying, kept=links.kept))
        self._name(unpruned, links)

    def add_new_release(self, entry: PartRecord, part: Part) -> None:
        """For a rollback."""
        self.leavers.append(self._survey(Leaver(entry), part))

    def _survey(self, leaver: Leaver, part: Part | None) -> Leaver:
        context, entry, task = self._context, leaver.entry, self._task
        if not entry.release:
            found = {item.ref: item for item in context.sets[entry.name].departed([])}
            declared = identify(context.documents.get(part, []), task.cluster, Policy()) if part else []
            others = with_live(task.cluster, (one for one in declared if one.ref not in found))
            leaver.items = [*found.values(), *(Item(one.desired, Outcome(live=one.live)) for one in others if one.live)]
            leaver.is_gone = not leaver.items
            return leaver
        namespace, _, name = entry.release.partition("/")
        given = part.release if part and part.release else Release(name)
        item = ReleaseItem(replace(given, namespace=namespace, absent=True, is_pruned=not leaver.is_named))
        release = ReleaseContext(task, context.helm, item.release, item, Batch())
        latest = next(reversed(release.history()), None)
        if latest and not part and latest.labels.get(marks.STACK_LABEL) != context.id:
            text = f"Release {entry.release} has left the stack and stays, as something else has deployed it since."
            task.findings.warnings.append(text)
        elif latest and (latest.status != "uninstalled" or is_being_removed(latest)):
            leaver.release = item
            leaver.items = (
                objects_to_uninstall(release, release.read(latest))[0] if latest.status != "uninstalled" else []
            )
        leaver.is_gone = leaver.release is None
        return leaver

    def rule(self, given: Circumstances) -> None:
        """It raises if something that is named may not go."""
        task, named, unnamed = self._task, list[Object](), list[Object]()
        for one in self.leavers:
            for item in one.items:
                is_named = one.is_named and str(item.ref) not in one.entry.kept
                (named if is_named else unnamed).append(item.live or {})
        circumstances = replace(
            given,
            prune_kinds=task.options.prune_kinds,
            option=task.options.names.prune_kinds,
            holders={item.ref: self._holder(one.entry) for one in self.leavers for item in one.items},
            heeds_marks=True,
            assumes_rollouts=task.context.check_mode and task.options.wait,
        )
        rulings = rule_on(task.cluster, circumstances, unnamed, named) if named or unnamed else {}
        self._kept = {**given.kept, **{ref: ruling for ref, ruling in rulings.items() if ruling.keep}}
        going = {ref for ref, ruling in rulings.items() if not ruling.keep}
        going.update(ref for one in list(going) for ref in rulings[one].takes)
        for one in self.leavers:
            one.claims = self._claims_left_by([item for item in one.items if item.ref in going], going)
            if not one.release:
                occasion, act = ("it was not deleted", Act.DELETE) if one.is_named else (_HAS_LEFT, Act.PRUNE)
                one.items = [obeying(item, rulings[item.ref], occasion, act) for item in one.items]

    def _holder(self, entry: PartRecord) -> Holder:
        return Holder(release=entry.release) if entry.release else self._context.sets[entry.name].holder

    def _claims_left_by(self, items: list[Item], going: set[Ref]) -> list[Item]:
        """Only so that the plan can say that they stay."""
        makers = [item.live for item in items if item.live and dig(item.live, "spec", "volumeClaimTemplates")]
        contents, found = Dependents(self._task.cluster), []
        for maker in makers:
            for claim in contents.listed(CLAIMS, ref_of(maker).namespace) or ():
                if has_made(maker, ref_of(claim)) and ref_of(claim) not in going:
                    ruling = Ruling(Keep.DATA, f"Kubernetes keeps the claims of {ref_of(maker)}")
                    found.append(obeying(Item.found(claim, CLAIMS), ruling))
        return found

    def _name(self, unpruned: list[Leaver], links: Links) -> None:
        """What would go with `prune`, or would be kept for its data."""
        for one in unpruned:
            given = Circumstances(self._holder(one.entry), kept=links.kept)
            lives = [item.live for item in one.items if item.live]
            rulings = rule_on(self._task.cluster, given, lives) if lives and not one.release else {}
            names = [str(ref) for ref, ruling in rulings.items() if ruling.keep not in (Keep.MARKED, Keep.ANOTHERS)]
            if one.release or (names and one.members is None):
                left = f"Release {one.entry.release}" if one.release else some(names, 5)
                what = f"The part {one.entry.name} has left the list, and {left} is still there."
            elif names:
                what = f"{some(names, 5)} has left the part {one.entry.name}, and is still there."
            else:
                continue
            self._task.findings.warnings.append(f"{what} To remove it, set prune: true.")

    def execute(self) -> None:
        """In check mode it only plans. After a failure, the rest stays."""
        needs = {entry.name: entry.needs for entry in reversed(self._context.entries())}
        depth = longest_paths(needs, lambda name: 1)
        steps: list[tuple[list[Item], list[ReleaseItem]]] = []
        going = {one: [item for item in one.items if not (one.release or item.action)] for one in self.leavers}
        for level in sorted(set(depth.values()), reverse=True):
            leavers = [one for one in self.leavers if depth[one.entry.name] == level]
            items = [item for one in leavers for item in going[one] if item.ref.type != NAMESPACE]
            releases = [one.release for one in leavers if one.release and one.items]
            custom = [item for item in items if releases and not is_builtin(item.ref)]
            steps += [(custom, []), ([], releases), ([item for item in items if item not in custom], [])]
        # Of a release that has no objects any more, there is only what others have needed so far.
        steps.append(([], [one.release for one in self.leavers if one.release and not one.items]))
        steps.append(([item for items in going.values() for item in items if item.ref.type == NAMESPACE], []))
        steps = [step for step in steps if any(step)]
        for step in steps:
            self._take(*step, goes_first=step is not steps[-1])
            if not self.is_well and not self._task.context.check_mode:
                return
        for one in self.leavers:
            one.is_gone = one.is_gone or (one.members is None and not self._remains_of(one))

    def _take(self, items: list[Item], releases: list[ReleaseItem], goes_first: bool) -> None:
        task, wait = self._task, self._task.options.wait or goes_first
        if items:
            task.delete(items, wait, waves=Waves.OF_ARGO, goes_first=goes_first)
            return
        removal, graph = ReleasePass(task, self._context.helm, releases, Batch(), self._kept), Graph()
        for item in releases:
            item.goes_first = goes_first
            removal.add_to(graph, item, wait)
        removal.run(graph, "gone")
        removal.finish([item for item in self.objects if item.is_going], restarts=False)

    def _remains_of(self, leaver: Leaver) -> list[Item]:
        """What the next run is to ask the rule about again. After a removal by name there is no next run."""
        items = leaver.release.outcome.items if leaver.release else leaver.items
        return [] if leaver.is_named else [item for item in items if is_still_due(item)]

    def update(self, entries: Sequence[PartRecord]) -> list[PartRecord]:
        """The record's entries from here on. It narrows the sets."""
        by_key = {entry.key: entry for entry in entries}
        for one in self.leavers:
            if not one.entry.release and one.is_gone:
                self._context.sets[one.entry.name].dissolve()
            elif not one.entry.release:
                self._context.sets[one.entry.name].narrow(one.members or [], one.items)
            if one.is_gone:
                by_key.pop(one.entry.key, None)
            elif one.entry.key in by_key and not (one.release or one.is_named):
                kept = sorted(str(item.ref) for item in self._remains_of(one))
                by_key[one.entry.key] = by_key[one.entry.key]._replace(kept=kept)
        return list(by_key.values())
