"""What the passes for one stack share: its record, its apply sets and helm."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._base import marks
from .._base.errors import ConvoyError
from .._base.words import clip, did_you_mean, some
from .._engine import ApplySet, Document, Manifests, Policy, Task
from .._helm.program import Helm
from .._helm.releases import Release
from .parts import Part, Stack
from .record import PartRecord, StackRecord, set_name


class StackContext:
    def __init__(self, task: Task, stack: Stack, documents: Mapping[Part, list[Document]], helm: Helm) -> None:
        self.task, self.stack, self.documents, self.helm = task, stack, documents, helm
        self.namespace = stack.namespace or task.cluster.client.connection.namespace
        self.id = marks.set_id(self.namespace, stack.name)
        self.record = StackRecord(task.cluster.client, self.namespace, stack.name, stack.manager)
        self.selected = [part for part in stack.parts if stack.selects(part.name) and not part.absent]
        self.sets: dict[str, ApplySet] = {}  # by the part's name

    def load(self) -> None:
        """For each plan anew, since another run may have come in between."""
        self.record.load()
        task, stack, entries = self.task, self.stack, self.entries()
        for name in stack.only or ():
            if name not in (names := [entry.name for entry in entries]):
                near = did_you_mean(name, names) or f" It has {some(names, 10) or 'none'}."
                raise ConvoyError(f"only names '{clip(name, 80)}', which is no part of the stack {stack.name}.{near}")
        self.sets = {
            entry.name: self.apply_set(set_name(stack.name, entry.name), self.namespace)
            for entry in entries
            if not entry.release
        }
        list(task.cluster.workers.map(ApplySet.load, self.sets.values()))

    def apply_set(self, name: str, namespace: str) -> ApplySet:
        task, policy = self.task, Policy(self.stack.manager)
        return ApplySet(task.cluster, name, namespace, policy, task.context.check_mode, task.findings.warnings)

    def entry_of(self, part: Part) -> PartRecord:
        """With what the record has of it."""
        entry = PartRecord(part.name, str(self._placed(part.release)) if part.release else "")
        if part.release and not part.release.chart:  # it is absent, and has only its name
            entry = next((one for one in self.record.entries.values() if one.name == part.name), entry)
        return self.record.entries.get(entry.key, entry)._replace(name=part.name, needs=list(part.needs))

    def entries(self) -> list[PartRecord]:
        """Those of the list, and then those that have left it."""
        listed = {entry.key: entry for entry in map(self.entry_of, self.stack.parts)}
        return [*listed.values(), *(entry for key, entry in self.record.entries.items() if key not in listed)]

    def widened(self) -> list[PartRecord]:
        """What the record must have before the first write."""
        own = {entry.key: entry for entry in map(self.entry_of, self.selected)}
        found = (own.get(entry.key) or self.record.entries.get(entry.key) for entry in self.entries())
        return [entry for entry in found if entry]

    def release_of(self, part: Part, release: Release) -> Release:
        release = self._placed(release)
        return replace(
            release, stack=self.id, heir_of=self.holders(self.stack.only) - {str(release)}, timeout=part.timeout
        )

    def manifests_of(self, manifests: Manifests) -> Manifests:
        return replace(
            manifests, policy=replace(manifests.policy, heir_of=self.holders(self.stack.only)), prune=self.stack.prune
        )

    def _placed(self, release: Release) -> Release:
        return replace(release, namespace=release.namespace or self.namespace)

    def holders(self, only: Sequence[str] | None = None) -> frozenset[str]:
        """The sets and releases that an object may move from. A part that `only` leaves out is not written."""
        untouched = {self.entry_of(part).key for part in self.stack.parts if only and part.name not in only}
        return frozenset(one.release or self.sets[one.name].id for one in self.entries() if one.key not in untouched)
