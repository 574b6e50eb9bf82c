"""The releases in one pass of the loop, and what is left to do for them once it has ended.

A stack puts its manifests into the same graph.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._base.errors import ConvoyError
from .._base.marks import STACK_LABEL
from .._base.objects import Ref, ref_of
from .._base.reasons import Reason
from .._cluster.errors import ApiError
from .._engine import (
    SLOW,
    Act,
    Action,
    Batch,
    Cause,
    Graph,
    Item,
    MixedWork,
    Node,
    Ruling,
    Task,
    Until,
    Work,
    plan_deletions,
    restart_after_wait,
    tell_of_old_pods,
)
from .._kube.dependents import is_terminating
from .._kube.masking import Redactor
from . import crds, jobs, leaving, revisions
from .context import ReleaseContext
from .program import Helm
from .releases import ReleaseItem, ReleaseOutcome
from .removal import clear
from .revisions import Revision
from .rollback import note_as_ready
from .testing import ReleaseTest, TestWork
from .work import ReleaseWatcher, ReleaseWork


class ReleasePass:
    def __init__(
        self,
        task: Task,
        helm: Helm,
        items: Sequence[ReleaseItem],
        batch: Batch,
        kept: Mapping[Ref, Ruling] | None = None,
    ) -> None:
        """`batch` has the other objects of the pass. `kept` is given by a stack, which has asked the rule itself."""
        self._task, self._items, self.batch = task, list(items), batch
        present = [item for item in items if not item.release.absent]
        has_others, has_removal = len(present) > 1 or kept is not None, len(present) < len(items)
        self.contexts: dict[ReleaseItem, ReleaseContext] = {}
        for item in items:
            helm.require()
            learn_values(task.redactor, item)
            own = batch if task.context.check_mode else Batch()
            context = ReleaseContext(task, helm, item.release, item, own, has_others, has_removal, batch, kept or {})
            self.contexts[item] = context
        going = [context for context in self.contexts.values() if context.release.absent]
        cleared = clear(going, task.cluster.workers) if kept is None else {one.item: one.history() for one in going}
        self.work = ReleaseWork(self.contexts, cleared)

    def add_to(self, graph: Graph, item: ReleaseItem, is_awaited: bool, stage: int = 0) -> list[Node]:
        """Its node, and after that the one for its test, if it has one."""
        release = item.release
        is_tested = release.test and not (release.absent or item.undoes)
        nodes = [graph.add(Node(item, f"Release {release}", SLOW + stage, is_awaited or is_tested))]
        if is_tested:
            nodes.append(graph.add(Node(ReleaseTest(self.contexts[item]), f"the test of Release {release}", SLOW)))
            graph.connect(nodes[1], nodes[0], Until.READY)
        return nodes

    def run(self, graph: Graph, goal: str, objects: Work | None = None, fail_fast: bool = False) -> None:
        works: dict[type, Work] = {
            **({Item: objects} if objects else {}),
            ReleaseItem: self.work,
            ReleaseTest: TestWork(),
        }
        with self._task.watching(self.batch) as watch:
            watcher = ReleaseWatcher(watch, self.work, self._items, self._task.progress.say)
            self._task.run(graph, MixedWork(works), watcher, goal, fail_fast)

    def finish(self, others: Sequence[Item] = (), restarts: bool = True) -> dict[Item, Item]:
        """`others` are a stack's manifests. Returns what is to stand in the place of those that it has restarted."""
        swept = self._sweep(others)
        rolled = self.restart(others, [one for found in swept.values() for one in found]) if restarts else {}
        if restarts:
            tell_of_old_pods(self._task, [*self._objects, *(rolled.get(one, one) for one in others)])
        contexts = self.contexts.values()
        list(self._task.cluster.workers.map(lambda context: _conclude(context, swept.get(context.item)), contexts))
        return rolled

    def restart(self, others: Sequence[Item], gone: Sequence[Item]) -> dict[Item, Item]:
        """One release or part may have changed a Secret after another had looked at it."""
        rolled = restart_after_wait(self._task, [*self._objects, *others, *gone])
        for item in self._items if rolled else ():
            item.outcome = item.outcome.with_items(rolled)
        return rolled

    @property
    def _objects(self) -> list[Item]:
        return [one for item in self._items if item.outcome.is_well for one in item.outcome.items if one.body]

    def _sweep(self, others: Sequence[Item]) -> dict[ReleaseItem, list[Item]]:
        """Puts what Helm had to leave to the rule for deleting once more, now that the old Pods have ended."""
        task, objects = self._task, (*others, *(one for item in self._items for one in item.outcome.items))
        staying = [item.body for item in objects if item.body and not item.is_going]
        gone = [item.before for item in objects if item.before and item.is_going and item.changed]
        declared, swept = set(map(ref_of, staying)), {}
        for item, context in self.contexts.items():
            left = item.outcome.plan and item.outcome.plan.leftovers
            if left and item.outcome.is_well and not task.deadline.forbids_new_work:
                found = [
                    one for one in context.found(left.stubs) if not (is_terminating(one.live) or one.ref in declared)
                ]
                circumstances = replace(
                    leaving.circumstances_of(context, staying, [*left.gone, *gone]),
                    read_by=left.read_by,
                    assumes_rollouts=context.check_mode and task.options.wait,
                )
                occasion = leaving.HAS_LEFT.format(context.release)
                swept[item] = plan_deletions(task.cluster, circumstances, found, occasion=occasion, act=Act.PRUNE)
        if going := [one for found in swept.values() for one in found if not one.action]:
            task.delete(going, task.options.wait)
        return swept


def learn_values(redactor: Redactor, item: ReleaseItem) -> None:
    redactor.learn_names([item.ref])
    redactor.learn_credentials([item.release.values, item.release.login])
    redactor.learn_vaulted(item.release.vaulted)


def _conclude(context: ReleaseContext, swept: list[Item] | None) -> None:
    item, outcome = context.item, context.item.outcome
    if swept:
        is_updated = outcome.action is Action.UNCHANGED and any(one.changed for one in swept)
        action = Action.UPDATED if is_updated else outcome.action
        item.outcome = outcome._replace(action=action, items=[*outcome.items, *swept])
    try:
        if not context.check_mode:
            _note_for_the_next_run(context, outcome, swept)
    except ConvoyError as error:
        context.warn(f"Release {context.release}: how this run ended could not be noted for the next: {error.problem}")


def _note_for_the_next_run(context: ReleaseContext, outcome: ReleaseOutcome, swept: list[Item] | None) -> None:
    client, is_well = context.last_client, context.item.outcome.is_well
    if record := outcome.record:
        history = context.history(client) if outcome.was_sent and context.task.options.wait else []
        if history and history[-1].number > record.number:
            _overtaken(context, history[-1])
            return
        record = jobs.remember(client, record, outcome.items)
        if record.labels.get(STACK_LABEL, "") != context.release.stack and not context.release.absent:
            record = revisions.amend(client, record, {"labels": {STACK_LABEL: context.release.stack or None}})
        if context.task.options.wait and is_well:
            record = note_as_ready(client, record)
        if is_well and outcome.plan and outcome.plan.crds.settled:
            record = crds.remember(client, record, outcome.plan.crds.settled)
        if swept is not None:
            leaving.remember(client, record, leaving.still_due(swept))
    # What a pruned release has had to leave is noted on its record, which therefore stays as long.
    is_remembered = context.release.is_pruned and leaving.still_due(swept or [])
    for revision in outcome.obsolete if is_well and not is_remembered else ():
        try:
            client.request("DELETE", revision.path)
        except ApiError as error:
            if error.status != 404:  # it may have gone with its Namespace
                raise


def _overtaken(context: ReleaseContext, latest: Revision) -> None:
    """The objects show most such changes, but not one that has only added to them."""
    item = context.item
    if item.outcome.is_well:
        text = f"Someone has made revision {latest.number} of Release {context.release} during the wait."
        cause = Cause(Reason.OVERWRITTEN, text, "Find out who with helm history, and run again.", fatal=True)
        item.outcome = item.outcome._replace(action=Action.FAILED, causes=(cause,))
