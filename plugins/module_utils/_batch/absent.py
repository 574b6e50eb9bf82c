"""Removal and pruning in k8s_batch_apply: finds the objects that are meant, without guessing, and deletes them."""

from __future__ import annotations

from .._base.errors import ConvoyError
from .._base.label_selectors import Selector
from .._cluster.cluster import Cluster
from .loop.loop import Policy
from .model import Action, Document, Item
from .options import InputOptions, Params, WriteOptions
from .plan import order
from .plan.dependencies import Dependencies
from .remove import deleter
from .remove.apply_set import ApplySet
from .task import Task
from .wait.tracker import Stake
from .wait.watcher import Watcher


def selects(params: Params, inputs: InputOptions, options: WriteOptions) -> bool:
    """Whether documents without a name stand for all their matches. An empty value is a variable that was not set."""
    if options.state != "absent" or not (inputs.selector or (options.delete_all and not inputs.has_documents)):
        return False
    if params.get("name") == "":
        raise ConvoyError(
            "name is empty, which would select every match for deletion.", "Give a name, or leave the option out."
        )
    if not all(text.strip() for text in params.get("label_selectors") or ()):
        raise ConvoyError(
            "label_selectors has an empty entry, which would select more for deletion.", "Fill it in, or leave it out."
        )
    return True


def unplaced(params: Params, documents: list[Document]) -> dict[int, bool]:
    """The documents without a namespace, by their `id`, and whether one was given that is empty."""
    return {
        id(document): params.get("namespace") == "" or "namespace" in document.body["metadata"]
        for document in documents
        if not document.body["metadata"].get("namespace")
    }


def check_namespace(task: Task, items: list[Item], unplaced: dict[int, bool]) -> None:
    for item in items:
        if not item.ref.namespace or id(item.document) not in unplaced:
            continue
        is_empty = unplaced[id(item.document)]
        if item.ref.name and not is_empty:
            continue
        if not item.ref.name and is_empty:
            raise ConvoyError(
                f"namespace is empty, which would delete {item.ref.kind} objects in {item.ref.namespace}.",
                "Give the namespace. Nothing was changed.",
            )
        task.outcome.warnings.append(
            f"No namespace is given, so only the context's was searched: {item.ref.namespace}. Set namespace."
        )


def remove(
    task: Task,
    cluster: Cluster,
    options: WriteOptions,
    items: list[Item],
    selector: Selector,
    apply_set: ApplySet | None,
) -> None:
    found = []
    for item in items:
        if item.ref.name:
            found.append(item)
        else:
            found += deleter.select(cluster, item, selector)
    task.take_on(found)
    departed = apply_set.departed(found) if apply_set and apply_set.load() else []
    if options.prune:
        task.take_on([*found, *departed])
        prune(task, cluster, options, departed, wait=True)
    if not any(item.troubled for item in departed):
        work = deleter.Deleter(cluster, options, selector, Action.DELETED)
        _delete(task, cluster, options, found, work, task.options.wait)
    if apply_set:
        staying = [item for item in found if item.troubled or not item.action]
        apply_set.narrow(staying, departed)


def prune(task: Task, cluster: Cluster, options: WriteOptions, departed: list[Item], wait: bool) -> None:
    _delete(task, cluster, options, departed, deleter.Deleter(cluster, options, Selector(), Action.PRUNED), wait)


def _delete(
    task: Task, cluster: Cluster, options: WriteOptions, items: list[Item], work: deleter.Deleter, wait: bool
) -> None:
    dependencies = Dependencies([item for item in items if not item.action], options.sync_waves)
    if dependencies.are_inside and not wait:
        task.outcome.warnings.append(order.ONLY_ORDERED)
    if wait:
        work.await_pods_of(dependencies.followers)
    graph = order.for_removal(dependencies, wait, options.check_mode)
    with task.watching(cluster, Stake.DELETED, []) as sight:
        task.run(cluster, graph, work, Watcher(sight), Policy(), "gone")
