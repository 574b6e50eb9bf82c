"""The releases of a task side by side, each once those that it needs are ready, under the one collective wait."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._engine import Batch, Context, FieldReport, Findings, Graph, Options, Report, Status, Task, Undoing, Until
from .passes import ReleasePass
from .program import Helm, helm_for
from .rehearsal import Rehearsal
from .releases import Release, ReleaseItem, in_order
from .reporting import ReleaseReport, drift_in, note_release, report_of
from .rollback import has_made_a_revision, note_rollback


class HelmReport(NamedTuple):
    report: Report
    releases: list[ReleaseReport]
    drift: list[FieldReport]


def deploy_releases(
    releases: Sequence[Release], options: Options, context: Context, binary_path: str = "helm"
) -> HelmReport:
    items: list[ReleaseItem] = []

    def work(task: Task) -> None:
        with helm_for(task, binary_path) as helm:
            items.extend(in_order(releases, task.cluster.client.connection.namespace))
            _run(task, helm, items)
        _note_findings(task.findings, items)
        if options.rollback and not context.check_mode:
            _roll_back(task, binary_path, items)

    reporter = Task(context, options).perform(work)
    return HelmReport(reporter.build(), list(map(report_of, items)), reporter.fields(drift_in(items)))


def _run(task: Task, helm: Helm, items: list[ReleaseItem]) -> None:
    """One failing release does not cut the others short."""
    releases, graph = ReleasePass(task, helm, items, Batch()), Graph()
    rehearsal = releases.work.rehearsal = Rehearsal(task, releases.contexts, releases.work.plan_ahead)
    needed = {other for item in items for other in item.after}  # and so awaited even with `wait: false`
    # A release that is renamed hands over its objects before it is removed.
    has_adopter = any(item.release.take_ownership and not item.release.absent for item in items)
    nodes = {
        item: releases.add_to(graph, item, task.options.wait or item in needed, item.release.absent and has_adopter)
        for item in items
    }
    for item in items:
        for other in item.after:
            graph.connect(nodes[item][0], nodes[other][-1], Until.READY)
    releases.run(graph, "releases done")
    if task.context.check_mode:
        rehearsal.judge({item: item.outcome for item in items})
        for item in items:
            if item.outcome.changed and (refused := rehearsal.verdict(item)):
                item.outcome = refused._replace(revision=item.outcome.revision)
    releases.finish()


def _roll_back(task: Task, binary_path: str, items: list[ReleaseItem]) -> None:
    """Only those that have failed. The others stay as they are now."""
    troubled = [item for item in items if item.status in (Status.FAILED, Status.PENDING)]
    if not troubled:
        return
    undoing, again = Undoing(), task.anew()
    task.findings.undoing = undoing
    going = [ReleaseItem(item.release, undoes=item.outcome) for item in troubled if has_made_a_revision(item)]
    with helm_for(again, binary_path) as helm:
        _run(again, helm, going)
    for item in going:
        note_rollback(undoing, item)
    if task.options.wait:
        undoing.note_wait([one for item in going for one in item.outcome.items if one.body])
    if undoing.kept and not undoing.restored:
        undoing.refusal = " ".join(f"{ref}: {why}." for ref, why in undoing.kept.items())


def _note_findings(findings: Findings, items: list[ReleaseItem]) -> None:
    findings.noun, findings.sections = "release", []
    findings.verb = " or ".join(sorted({"removed" if item.release.absent else "deployed" for item in items}))
    findings.tally = "; ".join(f"{item.release} {report_of(item).action.value}" for item in items) or "No releases."
    for item in items:
        note_release(findings, item, str(item.release))
