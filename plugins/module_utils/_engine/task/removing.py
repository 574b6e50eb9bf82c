"""Removes manifests, and finds what has left an apply set. It finds the objects that are meant, without guessing."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from ..._base.errors import ConvoyError
from ..._base.objects import dig, new_object
from ..._cluster import reads
from ..._cluster.errors import ApiError, Unreachable
from ..._kube.kinds import is_builtin
from ..graph.identity import identify, not_served, require_names, with_resource
from ..model import Act, Action, Change, Desired, Document, Health, Item, Outcome, Status
from ..options import Context, Manifests, Options
from ..plan.deletion import Circumstances, is_container, plan_deletions
from ..plan.holders import SET_LABEL
from ..plan.refusals import Refusal
from ..policy import Policy
from ..report.report import Report
from ..write.apply_set import HAS_LEFT, ApplySet
from ..write.deleter import in_any_version
from ..write.survey import Survey
from .task import Task

Covering = Callable[[Callable[[], tuple[list[Item], bool]]], list[Item]]


def remove(manifests: Manifests, options: Options, context: Context) -> Report:
    return Task(context, options).perform(lambda task: _remove(task, manifests)).build()


@contextlib.contextmanager
def apply_set_of(task: Task, manifests: Manifests) -> Iterator[tuple[ApplySet | None, Covering]]:
    """With the way to a plan that no other run of that set has overlapped."""

    def opened() -> ApplySet:
        where, check_mode = manifests.input.namespace, task.context.check_mode
        return ApplySet(task.cluster, manifests.apply_set, where, manifests.policy, check_mode, task.findings.warnings)

    if not manifests.apply_set or task.context.check_mode:
        yield opened() if manifests.apply_set else None, lambda plan: plan()[0]
        return
    with task.under_lease(opened().record, manifests.policy.manager) as lease:
        apply_set = opened()
        yield apply_set, lambda plan: lease.covering(plan, task.progress.say)
        lease.release(for_good=apply_set.is_dissolved)


def of_empty_input(manifests: Manifests) -> list[str]:
    if manifests.prune:
        return ["The definition is empty, so nothing was pruned."]
    return [] if manifests.input.src is None else ["The files hold no objects, so nothing was done."]


def rule_on_departed(task: Task, members: list[Item], apply_set: ApplySet) -> list[Item]:
    """What has left the set. Those that must stay are skipped."""
    staying = [item.live or item.body for item in members if item.action is not Action.SKIPPED]
    record = new_object("v1", "ConfigMap", apply_set.record.name, {"namespace": apply_set.namespace})
    circumstances = replace(
        _circumstances(task, apply_set),
        staying=[record, *staying],
        assumes_rollouts=task.context.check_mode and task.options.wait,
    )
    return plan_deletions(task.cluster, circumstances, apply_set.departed(members), occasion=HAS_LEFT, act=Act.PRUNE)


def _remove(task: Task, manifests: Manifests) -> None:
    task.findings.verb = "deleted"
    if manifests.apply_set and not (manifests.input.has_documents or manifests.input.kind):
        _remove_set(task, manifests)
        return
    documents = task.read(manifests.input)
    if not manifests.selects:
        require_names(documents, generated=False)
    if not documents:
        task.findings.warnings += of_empty_input(manifests)
        return
    declared = identify(documents, task.cluster, manifests.policy)
    _require_namespaces(task, documents)
    with apply_set_of(task, manifests) as (apply_set, covering):
        departed: list[Item] = []

        def plan() -> tuple[list[Item], bool]:
            named = _look_up(
                task, [one for desired in declared for one in _matches(task, desired, manifests)], manifests
            )
            has_record = bool(apply_set and apply_set.load())
            departed[:] = apply_set.departed(named) if apply_set and has_record else []
            if manifests.prune:
                ruled = _rule_on_removal(task, departed, named, apply_set)
                departed[:], named = ruled[: len(departed)], ruled[len(departed) :]
            else:
                named = _rule_on_removal(task, [], named, apply_set)
            return named, has_record or any(item.live and not item.action for item in named)

        named = covering(plan)
        task.findings.items = [*named, *(departed if manifests.prune else ())]
        if manifests.prune:
            task.delete(departed, True, manifests.delete_options, manifests.waves)
        if not any(item.troubled for item in departed):
            task.delete(named, task.options.wait, manifests.delete_options, manifests.waves)
        if apply_set:
            in_set = [
                item for item in named if item.action is Action.SKIPPED and dig(item.live, *SET_LABEL) == apply_set.id
            ]
            apply_set.narrow([*in_set, *(item for item in named if item.troubled or not item.action)], departed)


def _remove_set(task: Task, manifests: Manifests) -> None:
    with apply_set_of(task, manifests) as (apply_set, covering):

        def plan() -> tuple[list[Item], bool]:
            if not (apply_set and apply_set.load()):
                return [], False
            circumstances = replace(_circumstances(task, apply_set), heeds_marks=True)
            return plan_deletions(task.cluster, circumstances, named=apply_set.members()), True

        members = task.findings.items = covering(plan)
        task.delete(members, task.options.wait, manifests.delete_options, manifests.waves)
        if apply_set and apply_set.is_dissolved:
            task.findings.tally = f"There is no apply set {manifests.apply_set} in {apply_set.namespace}."
        elif apply_set:
            apply_set.narrow([], members)


def _require_namespaces(task: Task, documents: list[Document]) -> None:
    for document in documents:
        meta, cluster = document.body["metadata"], task.cluster
        if meta.get("namespace") or ("namespace" not in meta and meta.get("name")):
            continue
        [desired] = identify([document], cluster, Policy())
        if desired.ref.namespace and "namespace" in meta:
            problem = f"{document.origin}: namespace is empty, which would delete {desired.ref}."
            raise ConvoyError(problem, "Give the namespace, or leave the key out. Nothing was changed.")
        if desired.ref.namespace:
            task.findings.warnings.append(
                f"No namespace is given, so only the context's was searched: {desired.ref.namespace}. Set namespace."
            )


def _matches(task: Task, desired: Desired, manifests: Manifests) -> list[Item]:
    """A document without a name stands for the live objects that the selector matches."""
    if desired.ref.name:
        return [Item(desired)]
    desired, query = with_resource(desired, task.cluster), {"labelSelector": str(manifests.input.selector)}
    if desired.resource is None:
        return [Item(desired).refused(not_served(desired, task.cluster))] if is_builtin(desired.ref) else []
    found = reads.list_all(task.cluster.client, desired.resource, desired.ref.namespace, query)
    return [Item.found(obj, desired.resource) for obj in found]


def _look_up(task: Task, items: list[Item], manifests: Manifests) -> list[Item]:
    """Each with its live object.

    One that cannot be read now is left to its own try, which tells why. Not so a Namespace or CRD: if that try went
    through, it would have passed no rule.
    """

    def read(item: Item) -> Item:
        if item.action:
            return item
        try:
            desired = in_any_version(item.desired, task.cluster)
            live = item.live or survey.live(desired)
        except (ApiError, Unreachable, Refusal):
            if is_container(item.ref) or manifests.input.selector:
                raise
            return item
        if live is None:
            gone = Health(None, Status.READY) if task.options.wait else None
            return Item(desired, Outcome.of(Change(Act.GONE)), gone)
        if not manifests.input.selector.matches(live):
            return Item(desired).settled(Change(Act.SKIP, live, note="it does not match label_selectors"))
        return Item(desired, Outcome(live=live))

    survey = Survey(task.cluster)
    survey.take([item for item in items if not item.live])
    return list(task.cluster.workers.map(read, items))


def _rule_on_removal(task: Task, departed: list[Item], named: list[Item], apply_set: ApplySet | None) -> list[Item]:
    """Before the first deletion, so that a refusal leaves everything as it is."""
    circumstances = replace(
        _circumstances(task, apply_set),
        gone=[item.body for item in named if item.body and not item.live],
        may_empty=all(is_container(item.ref) for item in (*named, *departed)),
    )
    return plan_deletions(task.cluster, circumstances, departed, named, HAS_LEFT, Act.PRUNE)


def _circumstances(task: Task, apply_set: ApplySet | None) -> Circumstances:
    return Circumstances(apply_set.holder if apply_set else None, task.options.prune_kinds, "prune_kinds")
