"""Adds a stack's releases to the engine's rollback, and has the parts go back against `needs`.

All is written first and then awaited together, since a part may only become ready once an earlier one is as it was.
"""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping

from .._engine import (
    Act,
    Action,
    Batch,
    Circumstances,
    Item,
    Keep,
    Rollback,
    Ruling,
    Task,
    Undoing,
    Until,
    Work,
    behind_after_helm,
    by_stage,
    release_of,
    restart_after_helm,
    roll_back,
    secrets_read,
    with_live,
)
from .._helm.context import ReleaseContext
from .._helm.passes import ReleasePass
from .._helm.program import helm_for
from .._helm.releases import ReleaseItem
from .._helm.rollback import has_made_a_revision, note_rollback, why_not_after_jobs
from .context import StackContext
from .leaving import Leaving
from .parts import Part, connect_parts
from .passes import PartsPass


def roll_back_stack(context: StackContext, parts: PartsPass, binary_path: str) -> None:
    # An object that a chart has taken over is in no earlier revision, so the engine puts it back.
    adopted = {part: _adopted(item) for part, item in parts.releases.items()}
    objects = {**parts.manifests, **adopted}
    items = [*parts.namespaces.values(), *(item for found in objects.values() for item in found)]
    roll_back(context.task, items, functools.partial(_StackRollback, context, parts, objects, binary_path))


def _adopted(item: ReleaseItem) -> list[Item]:
    foreign = (one for one in item.outcome.items if one.changed and one.before)
    return [
        one.settled(one.change._replace(after=one.live))
        for one in foreign
        if release_of(one.before) != str(item.release)
    ]


class _StackRollback(Rollback):
    def __init__(
        self,
        context: StackContext,
        parts: PartsPass,
        objects: Mapping[Part, list[Item]],
        binary_path: str,
        task: Task,
        undoing: Undoing,
    ) -> None:
        super().__init__(task, undoing)
        self._parts, self._objects = parts, objects
        self._context = copy.copy(context)
        self._context.helm = context.task.cleanup.enter_context(helm_for(task, binary_path))
        made = {part: item for part, item in parts.releases.items() if has_made_a_revision(item)}
        self._new = {part: item for part, item in made.items() if item.outcome.plan and not item.outcome.plan.basis}
        self._upgraded = {
            part: ReleaseItem(item.release, undoes=item.outcome) for part, item in made.items() if part not in self._new
        }
        why = Ruling(Keep.ANOTHERS, "it was there before this run")
        self._kept = {item.ref: why for part in parts.releases for item in objects[part]}
        self.has_more = bool(made)

    def why_not(self, jobs: list[Item]) -> str:
        """A Job of one part may have changed the data of all."""
        if why := super().why_not(jobs):
            return why
        for item in (self._parts.releases[part] for part in (*self._new, *self._upgraded)):
            release, plan = self._context_of(item), item.outcome.plan
            history, good = release.history(), plan.last_good if plan else 0
            since = good or max((one.number for one in (plan.history if plan else ())), default=0)
            bad = [release.read(one) for one in history if one.number > since]
            earlier = next((release.read(one) for one in history if one.number == good), None)
            if bad and (why := why_not_after_jobs(release, bad, earlier)):
                return f"{item.ref}: {why}"
        return ""

    def restore(self, due: list[Item], work: Work) -> None:
        quiet, graph = self.task.without_waiting(), by_stage(due)
        releases = ReleasePass(quiet, self._context.helm, list(self._upgraded.values()), Batch(), self._kept)
        # Secrets and ConfigMaps go back at once, since every Pod that starts from here on must get the old data.
        by_ref = {node.subject.ref: node for node in graph if node.subject.ref.type not in ("Secret", "ConfigMap")}
        nodes = {
            part.name: [by_ref[item.ref] for item in items if item.ref in by_ref]
            for part, items in self._objects.items()
        }
        for part, item in self._upgraded.items():
            nodes[part.name] += releases.add_to(graph, item, is_awaited=False)
        needs = self._context.stack.needs
        connect_parts(
            graph, nodes, {name: [one for one in needs if name in needs[one]] for name in needs}, Until.ANSWERED
        )
        releases.run(graph, "back", work)
        releases.finish(restarts=False)
        for item in self._upgraded.values():
            note_rollback(self.undoing, item)

    def after_restoring(self) -> list[Item]:
        self._remove_new_releases()
        for ref in self._kept.keys() & self.undoing.restored:
            self.undoing.kept.pop(ref, None)
        found = []
        for part, item in self._parts.releases.items():
            outcome = self._upgraded[part].outcome if part in self._upgraded else item.outcome
            if outcome.is_done and part not in self._new and (outcome.changed or not outcome.is_well):
                found += with_live(self.task.cluster, (one.desired for one in outcome.items if one.body))
        # A workload that was restarted for another part's Secret has made no revision. It restarts once more.
        found = [item.as_it_is() for item in found if item.live]
        rolled = restart_after_helm(self.task, behind_after_helm(self.task, found, Batch(found)))
        self.undoing.restored += [item.ref for item in rolled.values() if item.change.act is Act.RESTART]
        return [rolled.get(item, item) for item in found]

    def _remove_new_releases(self) -> None:
        leaving = Leaving(self._context, self.task)
        for part in self._new:
            leaving.add_new_release(self._context.entry_of(part), part)
        secrets = [item.ref for one in leaving.leavers for item in one.items if item.ref.type == "Secret"]
        new = [item.live for item in self._parts.objects if item.action is Action.CREATED and item.live]
        leaving.rule(Circumstances(gone=new, read_by=secrets_read(self.task.cluster.client, secrets), kept=self._kept))
        leaving.execute()
        for leaver in leaving.leavers:
            if leaver.release:
                note_rollback(self.undoing, leaver.release)

    def _context_of(self, item: ReleaseItem) -> ReleaseContext:
        return ReleaseContext(self.task, self._context.helm, item.release, item, Batch())
