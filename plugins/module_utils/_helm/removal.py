"""Plans the removal of a release. Helm's record outlasts its objects, so that a second run knows what is not gone."""

from __future__ import annotations

import contextlib
from concurrent.futures import Executor
from dataclasses import replace

from .._base import marks
from .._base.errors import ConvoyError
from .._base.objects import Object, new_object
from .._cluster.errors import ApiError
from .._engine import (
    HELM_POLICY,
    Act,
    Action,
    Change,
    Item,
    Keep,
    Ruling,
    is_container,
    obeying,
    plan_deletions,
    release_of,
)
from .._kube.dependents import is_terminating
from .._kube.kinds import CRDS, NAMESPACE
from . import crds, hooks, leaving, revisions, served
from .context import ReleaseContext
from .planning import heads
from .releases import ReleaseItem, ReleasePlan
from .revisions import InstalledRelease, Revision


def clear(contexts: list[ReleaseContext], workers: Executor) -> dict[ReleaseItem, list[Revision]]:
    """Before a task's first write: raises if one of the releases that it removes may not go.

    They are judged together, since one may have the objects of another's CRD. It returns the history of those that
    have been judged.
    """
    histories = {}

    def read(context: ReleaseContext) -> tuple[list[Item], list[Item]]:
        with contextlib.suppress(ConvoyError):  # the release's own try tells why, and asks the rule itself
            history = context.history()
            is_installed = bool(history) and history[-1].status != "uninstalled"
            found = objects_to_uninstall(context, context.read(history[-1])) if is_installed else ([], [])
            histories[context.item] = history
            return found
        return [], []

    found = list(workers.map(read, contexts))
    everything = [item.live or {} for named, _marked in found for item in named]
    for context, (named, marked) in zip(contexts, found):
        circumstances = leaving.circumstances_of(context, [item.live or {} for item in marked], everything)
        plan_deletions(context.task.cluster, circumstances, named=[item for item in named if is_container(item.ref)])
    return histories


def plan_removal(
    context: ReleaseContext, history: list[Revision], installed: InstalledRelease, is_cleared: bool
) -> ReleasePlan:
    served.require_readable(context, installed, [])
    named, marked = objects_to_uninstall(context, installed)
    circumstances = replace(
        leaving.circumstances_of(context, [item.live or {} for item in marked]), may_empty=is_cleared
    )
    ruled = plan_deletions(
        context.task.cluster, circumstances, named=[_unless_adopted(context, item) for item in named]
    )
    dropped = [item if item.action else item.settled(item.change) for item in ruled]
    going = {item.ref.name for item in dropped if item.changed and item.ref.type == NAMESPACE}
    by_policy = Ruling(Keep.MARKED, f"the chart gives it the annotation {HELM_POLICY}")
    kept = [obeying(item, by_policy) for item in marked if item.ref.namespace not in going]
    deployed = [one for one in history[:-1] if one.status == "deployed"][-1:]
    known = context.refs(installed.objects)
    due_later = [*leaving.still_due(dropped), *_spared_by_a_killed_run(context, installed)]
    overlooked = [stub for one in deployed for stub in leaving.overlooked(context, context.read(one), known)]
    return ReleasePlan(
        "delete",
        Action.DELETED,
        history,
        installed,
        dropped=[*dropped, *kept, *_crds_of(context, installed)],
        hooks=hooks.planned(context, "delete", installed.hooks, []),
        leftovers=leaving.leftovers(
            context, history, (), [*overlooked, *due_later], [one.before or {} for one in dropped if one.changed]
        ),
        heads=heads(context, installed, None),
    )


def is_being_removed(revision: Revision) -> bool:
    return revision.labels.get(marks.REMOVING_LABEL) == str(revision.number)


def plan_resumption(context: ReleaseContext, history: list[Revision]) -> ReleasePlan:
    """For a release that is not installed. A run of ours may have uninstalled it, and not have seen its objects go."""
    if not history or not is_being_removed(history[-1]):
        return ReleasePlan("", Action.UNCHANGED)
    installed = context.read(history[-1])
    going = [item for item in context.found(installed.objects) if is_terminating(item.live)]
    spared = _spared_by_a_killed_run(context, installed)
    left = leaving.leftovers(context, history, (), spared, [item.live or {} for item in going])
    objects = [item.settled(Change(Act.GONE, item.live)) for item in going]
    return ReleasePlan("", Action.UNCHANGED, history, objects=objects, leftovers=left)


def _spared_by_a_killed_run(context: ReleaseContext, installed: InstalledRelease) -> list[Object]:
    """Before an uninstall we mark those in the stored manifest alone, and only afterwards can they be noted."""
    if not (context.release.is_pruned and is_being_removed(installed.revision)):
        return []
    marked = context.found(filter(revisions.is_kept, installed.objects))
    return [leaving.stub_of(item) for item in marked if not revisions.is_kept(item.live or {})]


def objects_to_uninstall(context: ReleaseContext, installed: InstalledRelease) -> tuple[list[Item], list[Item]]:
    """Those that an uninstall deletes, and those that it leaves."""
    kept, found = context.refs(filter(revisions.is_kept, installed.objects)), context.found(installed.objects)
    return [item for item in found if item.ref not in kept], [item for item in found if item.ref in kept]


def _crds_of(context: ReleaseContext, installed: InstalledRelease) -> list[Item]:
    """Those of its crds/, only so that the plan can say that they stay."""
    stubs = (new_object(CRDS.api_version, CRDS.kind, name) for name in crds.names_in(context, installed))
    ruling = Ruling(Keep.MARKED, "Helm never deletes what is in a chart's crds/")
    with contextlib.suppress(ApiError):
        return [obeying(item, ruling) for item in context.found(stubs)]
    return []


def _unless_adopted(context: ReleaseContext, item: Item) -> Item:
    """In check mode, the release that takes it over has not done so."""
    adopter = context.batch.get(item.ref)
    if adopter and (owner := release_of(adopter.body)) not in ("", str(context.release)):
        return obeying(item, Ruling(Keep.ANOTHERS, f"the Helm release {owner} takes it over"))
    return item
