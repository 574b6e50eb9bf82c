"""k8s_batch_apply: read, plan, apply, wait, prune."""

from __future__ import annotations

from dataclasses import replace

from .._base.errors import ConvoyError
from .._base.invocation import Invocation
from .._base.label_selectors import Selector
from .._base.objects import Object
from .._cluster.cluster import Cluster
from .apply import deleter
from .apply.applier import Applier
from .apply.apply_set import ApplySet
from .apply.autoscalers import Autoscalers
from .apply.shared_fields import rules_with
from .apply.sharing import Sharing
from .apply.undone import warn_of_undone_writes
from .kinds import NAMESPACE
from .model import Action, Item, Status
from .options import InputOptions, WriteOptions
from .plan.identity import identify, require_names
from .read import documents
from .task import Task, perform


def run(call: Invocation) -> Object:
    return perform(call, _work)


def _work(task: Task) -> None:
    inputs, options = InputOptions.of(task.params), WriteOptions.of(task.params, task.call.check_mode)
    rules_with(options.preserve)  # a mistake in one is told before anything is read
    task.outcome.verb, task.outcome.replacing = "deleted" if options.state == "absent" else "applied", options.replace
    read = documents.read(inputs, task.call.env)
    task.redactor.learn(document.body for document in read)
    selects = options.state == "absent" and (inputs.selector or (options.delete_all and not inputs.has_documents))
    if selects and task.params.get("name") == "":
        raise ConvoyError(
            "name is empty, which would select every match for deletion. Give a name, or leave the option out."
        )
    if not selects:
        require_names(read, generated=options.state == "present")
    if not read:
        if options.prune:
            task.outcome.warnings.append("The definition is empty, so nothing was pruned.")
        elif inputs.src is not None:
            task.outcome.warnings.append("The files hold no objects, so nothing was done.")
        return
    with task.cluster() as cluster:
        items = identify(read, cluster)
        namespace = inputs.namespace or cluster.client.connection.namespace
        apply_set = ApplySet(cluster, options, namespace) if options.apply_set else None
        if options.state == "absent":
            _remove(task, cluster, options, items, inputs.selector, apply_set)
        else:
            _apply(task, cluster, options, _selected(items, inputs.selector), apply_set)


def _selected(items: list[Item], selector: Selector) -> list[Item]:
    for item in items:
        if not selector.matches(item.document.body):
            item.action, item.note = Action.SKIPPED, "it does not match label_selectors"
    if all(item.action for item in items):
        items[0].warn("no document matches label_selectors, so nothing was done.")
    return items


def _apply(task: Task, cluster: Cluster, options: WriteOptions, items: list[Item], apply_set: ApplySet | None) -> None:
    sharing = Sharing(options, Autoscalers(cluster.client, items), apply_set.id if apply_set else "")
    if options.validate_first and not options.check_mode and not _is_valid(task, cluster, options, items, sharing):
        return
    task.take_on(items)
    applier = Applier(cluster, options, items, sharing)
    if apply_set:
        _open_set(task, applier, apply_set, items)
    applier.run(task.progress)
    with task.tracking(cluster, items, writer=True) as tracker:
        if options.check_mode:
            task.options = replace(task.options, wait=False)
        if task.options.wait:
            tracker.add([item for item in items if item not in applier.backlog])
        elif options.check_mode and task.params["wait"]:
            tracker.add_if_failed([item for item in items if item.action is Action.UNCHANGED])
        task.wait(cluster, tracker, items, applier.backlog)
    if not options.check_mode:
        warn_of_undone_writes(items, cluster, options, sharing)
    if apply_set and options.prune:
        _prune(task, cluster, options, items, apply_set)


def _is_valid(task: Task, cluster: Cluster, options: WriteOptions, items: list[Item], sharing: Sharing) -> bool:
    """`validate.fail_on_error`: the whole batch as a dry run, before the first write."""
    trial = [replace(item, warnings=[], left=[], taken=[]) for item in items]
    applier = Applier(cluster, replace(options, check_mode=True), trial, sharing)
    applier.run(task.progress)
    refused = {tried.ref: tried for tried in trial if tried.action is Action.FAILED}
    if refused:
        task.take_on([refused.get(item.ref, item) for item in items])
        task.outcome.error = "validate: the server refuses part of the definition, so nothing was changed."
    return not refused


def _open_set(task: Task, applier: Applier, apply_set: ApplySet, items: list[Item]) -> None:
    if any(item.ref == apply_set.record for item in items):
        raise ConvoyError(f"{apply_set.record} is the apply set's own record. Take it out of the definition.")
    if not apply_set.load():  # the record may be meant for a Namespace that this batch brings
        applier.run(task.progress, [item for item in items if item.ref[1:] == (NAMESPACE, "", apply_set.namespace)])
    apply_set.widen(items)


def _prune(task: Task, cluster: Cluster, options: WriteOptions, members: list[Item], apply_set: ApplySet) -> None:
    if any(item.troubled for item in members):
        task.outcome.remark = f"{task.outcome.remark} Nothing was pruned.".strip()
        return
    departed = apply_set.departed(members)
    task.take_on([*members, *departed])
    deleter.Deleter(cluster, options, Selector(), Action.PRUNED).run(departed, task.params["wait"], task.progress)
    apply_set.narrow(members, departed)


def _remove(
    task: Task,
    cluster: Cluster,
    options: WriteOptions,
    items: list[Item],
    selector: Selector,
    apply_set: ApplySet | None,
) -> None:
    found = [one for item in items for one in ([item] if item.ref.name else deleter.select(cluster, item, selector))]
    task.take_on(found)
    departed = apply_set.departed(found) if apply_set and apply_set.load() else []
    if options.prune:
        task.take_on([*found, *departed])
        deleter.Deleter(cluster, options, Selector(), Action.PRUNED).run(departed, True, task.progress)
    if not any(item.troubled for item in departed):
        deleter.Deleter(cluster, options, selector, Action.DELETED).run(found, task.options.wait, task.progress)
    if apply_set:
        apply_set.narrow(
            [item for item in found if item.status not in (Status.READY, Status.UNCHECKED) or not item.action], departed
        )
