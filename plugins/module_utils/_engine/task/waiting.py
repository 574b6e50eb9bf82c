"""The wait and the diagnosis, for objects that someone else has applied."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.errors import ConvoyError
from ..graph.identity import identify, require_names
from ..graph.order import all_at_once
from ..model import Item
from ..options import Context, Input, Options
from ..plan.batch import Batch
from ..policy import Policy, Writer
from ..report.report import Report
from ..watch.rewrites import RewriteWatcher
from ..watch.selection import Selection
from ..watch.watcher import Watch, Watcher
from ..write.work import ObjectWork
from .task import Task


def wait_for(given: Input, options: Options, context: Context, kinds: Sequence[str] = ()) -> Report:
    """For the documents, or the object of that name. Without either, for all that `kinds` and the selector match."""

    def work(task: Task) -> None:
        task.findings.verb = "read"
        if given.has_documents or given.name:
            _await_named(task, given)
        else:
            _await_selected(task, given, list(kinds) or ([given.kind] if given.kind else []))

    return Task(context, options).perform(work).build()


def look_at(task: Task, items: list[Item]) -> None:
    """Judges and explains objects that have just been read, as they stand."""
    once = task.anew(timeout=0)
    with once.watching(Batch(items), is_ours=False) as watch:
        once.run(all_at_once(items), ObjectWork(once.cluster), Watcher(watch), "ready")


def _await_named(task: Task, given: Input) -> None:
    documents = task.read(given)
    require_names(documents, generated=False)
    if not documents:
        return
    declared = identify(documents, task.cluster, Policy(writer=Writer.NOBODY))
    items = task.findings.items = [Item(desired) for desired in declared if given.selector.matches(desired.body)]
    if not items:
        raise ConvoyError(f"No document has the labels {given.selector}.", "Check label_selectors.")
    with task.watching(Batch(items), is_ours=False) as watch:
        _await(task, items, watch)


def _await_selected(task: Task, given: Input, kinds: list[str]) -> None:
    namespace = given.namespace or task.cluster.client.connection.namespace
    selection = Selection(task.cluster, namespace, kinds, given.selector, task.findings.warnings)
    items, versions = selection.await_any()
    with task.watching(Batch(items), is_ours=False) as watch:
        watch.tracker.admits = selection.admits
        watch.tracker.feeds.select(versions)
        _await(task, items, watch)
        task.findings.items = watch.tracker.items


def _await(task: Task, items: list[Item], watch: Watch) -> None:
    watcher = RewriteWatcher(watch)
    task.run(all_at_once(items), ObjectWork(task.cluster), watcher, "ready", task.options.fail_fast)
    task.findings.rewrites = watcher.report()[:10]
