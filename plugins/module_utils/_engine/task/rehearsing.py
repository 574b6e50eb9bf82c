"""The pass that plans all of a task's manifests before the first write, and ends the task if they cannot work."""

from __future__ import annotations

from dataclasses import replace

from ..._base.errors import ConvoyError
from ..._base.reasons import Reason
from ..graph.dependencies import Dependencies
from ..graph.nodes import Graph, Node
from ..graph.order import for_writing
from ..model import Action, Cause, Item, Outcome
from ..options import Rehearse, Waves
from ..plan.batch import Batch
from ..rehearse.rehearsal import examine, is_an_update
from ..write.work import Mode
from .task import Task

_Causes = dict[Item, list[Cause]]
_MAY_PASS_SOON = (Reason.NOT_SERVED, Reason.REFUSED)


def refuse_order(task: Task, items: list[Item], flaws: list[tuple[Item, str]]) -> None:
    causes: _Causes = {}
    for item, flaw in flaws:
        causes.setdefault(item, []).append(Cause(Reason.REFUSED, f"{item.ref}: {flaw}", fatal=True))
    _end(task, items, items, causes, "The order cannot be kept, so nothing was written.")


def plan_ahead(task: Task, items: list[Item], waves: Waves, may_prune: bool) -> list[Item] | None:
    """A copy of each item, with its Change. None if the task ends here."""
    rehearse, check_mode = task.options.rehearsal, task.context.check_mode
    is_asked, validates = rehearse in (Rehearse.ALWAYS, Rehearse.ONLY), task.options.validate and not check_mode
    planned = [replace(item) for item in items]
    task.plan(planned, Mode.TRY if is_asked or validates or check_mode else Mode.PLAN, retries=is_asked)
    is_update = is_an_update(planned) or (may_prune and any(item.changed for item in planned))
    if is_asked or (rehearse is Rehearse.UPDATES and is_update):
        planned = planned if is_asked else _tried_in_full(task, items, planned)
        causes = _only_sure(_rehearse(task, planned, is_asked), planned, waves)
        problem = "The rehearsal has failed, so nothing was written."
    else:
        causes = {item: list(item.causes) for item in planned if validates and item.action is Action.FAILED}
        problem = "validate: the server refuses part of the definition, so nothing was changed."
    if not causes and rehearse is not Rehearse.ONLY:
        return planned
    _end(task, items, planned, causes, problem)
    return None


def with_plan(item: Item, tried: Item) -> Item:
    """One that was refused, or only assumed, starts afresh."""
    fresh = replace(item, warnings=tuple(text for text in tried.warnings if text not in tried.change.warnings))
    is_planned = tried.action and not (item.action or tried.troubled) and (tried.change.is_tried or tried.change.writes)
    return replace(fresh, desired=tried.desired).planned(tried.change) if is_planned else fresh


def _tried_in_full(task: Task, items: list[Item], planned: list[Item]) -> list[Item]:
    """With the dry runs that planning did not need. A refusal may have come before the objects that excuse it."""
    due = {one for one in planned if one.troubled or (one.changed and not one.change.is_tried)}
    tried = [with_plan(item, one) if one in due else one for item, one in zip(items, planned)]
    batch = Batch(tried)
    task.plan([item for item in tried if not item.action], Mode.TRY, batch)
    set_aside = [item for item in tried if item.action is Action.SKIPPED and item.causes]
    again = [item for item in set_aside if item.causes[0].reason in _MAY_PASS_SOON]
    for item in again:
        item.outcome = Outcome()
    task.plan(again, Mode.TRY, batch, retries=True)
    return tried


def _rehearse(task: Task, tried: list[Item], is_asked: bool) -> _Causes:
    causes = {one: list(one.causes) for one in tried if one.action is Action.FAILED or (is_asked and one.troubled)}
    trial = examine(task.cluster, tried, is_asked)
    for item, found in trial.refusals.items():
        causes.setdefault(item, []).extend(found)
    for item in tried if task.options.rehearsal is Rehearse.ONLY else ():
        item.warnings = ()  # they are of a write that we shall not make
    for item, doubts in trial.doubts.items() if is_asked else ():
        item.warnings += tuple(dict.fromkeys(doubts))
    return causes


def _only_sure(causes: _Causes, tried: list[Item], waves: Waves) -> _Causes:
    """An admission rule may judge by anything, and so by a change that the task has go first."""
    if not causes:
        return {}
    graph = for_writing(Graph(), Dependencies(tried, waves), {}, wait=True)
    changing = (node for node in graph if node.subject and node.subject.changed)
    all_changes = Node(None, needed_by=[waiting for node in changing for waiting in node.needed_by])
    later = {node.subject for node in all_changes.followers()}
    sure = {item: [one for one in found if not (item in later and one.is_denied)] for item, found in causes.items()}
    return {item: found for item, found in sure.items() if found}


def _end(task: Task, items: list[Item], tried: list[Item], causes: _Causes, problem: str) -> None:
    task.findings.items = [
        one.refused(*causes[one]) if one in causes else replace(item, warnings=one.warnings)
        for item, one in zip(items, tried)
    ]
    task.findings.error = ConvoyError(problem) if causes else None
