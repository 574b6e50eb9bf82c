"""Applies manifests: plans them, rehearses, writes them in their order, waits, and then prunes or rolls back.

The first pass is a plan, if anything depends on knowing the whole change. The pass that writes executes its Changes.
"""

from __future__ import annotations

from ..._base.objects import Ref
from ..._kube.kinds import NAMESPACE
from ..graph.directives import references
from ..graph.identity import require_names
from ..graph.nodes import Graph
from ..model import Act, Action, Document, Item
from ..options import Context, Manifests, Options, Rehearse
from ..plan.sources import KINDS
from ..report.report import Report
from ..watch.idle_services import warn_of_idle_services
from ..write.apply_set import ApplySet
from ..write.work import Mode
from .application import Application, needs_a_write, write_and_wait
from .rehearsing import plan_ahead, refuse_order, with_plan
from .removing import apply_set_of, of_empty_input, rule_on_departed
from .restarting import restart_after_wait, tell_of_old_pods
from .rollback import roll_back
from .task import Task


def apply(manifests: Manifests, options: Options, context: Context) -> Report:
    return Task(context, options).perform(lambda task: _apply(task, manifests)).build()


def _apply(task: Task, manifests: Manifests) -> None:
    warnings = task.findings.warnings
    documents = task.read(manifests.input)
    require_names(documents, generated=manifests.policy.creates)
    if not documents:
        warnings += of_empty_input(manifests)
        return
    if manifests.prune and not any(document.whole for document in documents):
        warnings.append("With apply: false, objects do not join the apply set, and so are never pruned.")
    with apply_set_of(task, manifests) as (apply_set, covering):
        run = _Run(task, manifests, documents, apply_set)
        if items := covering(run.plan):
            run.write(items)


class _Run:
    def __init__(self, task: Task, manifests: Manifests, documents: list[Document], apply_set: ApplySet | None) -> None:
        self._task, self._manifests, self._set = task, manifests, apply_set
        self._application = Application(task, manifests, documents, apply_set)
        self._home: Item | None = None  # the Namespace of the set's record, once it has been written ahead

    def plan(self) -> tuple[list[Item], bool]:
        """The items to write, or none if the task ends here; and whether any of them needs a request."""
        task, has_record = self._task, bool(self._set and self._set.load())
        items = self._application.items()
        order = self._application.order(items)
        if order.flaws:
            refuse_order(task, items, order.flaws)
            return [], False
        is_tried = task.options.rehearsal is not Rehearse.NO or task.options.validate
        if not is_tried and (task.context.check_mode or not (self._set or order.are_inside)):
            return items, True
        planned = plan_ahead(task, items, self._manifests.waves, has_record and self._manifests.prune)
        if planned is None:
            return [], False
        if not any(map(needs_a_write, planned)):
            return planned, bool(self._set and self._set.lacks_places_of(items))
        items = [with_plan(item, tried) for item, tried in zip(items, planned)]
        return (items if has_record else self._with_home(items)), True

    def write(self, items: list[Item]) -> None:
        task, options, check_mode = self._task, self._task.options, self._task.context.check_mode
        graph = self._application.add_to(Graph(), items, options.wait)
        task.findings.items = items
        if self._set:
            self._set.widen(items)
        write_and_wait(task, graph, items)
        items = self._restart(items)
        if options.rollback and not check_mode and any(item.troubled for item in items):
            roll_back(task, items)
        else:
            tell_of_old_pods(task, items)
            if options.wait:
                warn_of_idle_services(items, task.cluster)
        if self._set:
            self._set.forget_refused(items)
        if self._set and self._manifests.prune:
            self._prune(items, self._set)
            if any(item.action is Action.PRUNED and item.ref.type in KINDS for item in task.findings.items):
                items = self._restart(items)  # those that could do without it
        second = self._application.hand_over_ports(items, task.findings.items)
        task.findings.items = [second.get(item, item) for item in task.findings.items]

    def _restart(self, members: list[Item]) -> list[Item]:
        findings = self._task.findings
        rolled = {} if any(item.troubled for item in findings.items) else restart_after_wait(self._task, findings.items)
        findings.items = [rolled.get(item, item) for item in findings.items]
        return [rolled.get(item, item) for item in members]

    def _with_home(self, items: list[Item]) -> list[Item]:
        """A set's record and Lease come before its members, and may be meant for a Namespace among them."""
        ref = Ref("", NAMESPACE, "", self._set.namespace if self._set else "")
        home = next((item for item in items if item.ref == ref), None)
        if home and not self._home and home.change.act is Act.CREATE and not self._task.context.check_mode:
            if references(home):
                home.warn("it was created ahead of its depends-on, as the apply set's record is kept in it.")
            self._home, self._task.findings.items = home, [home]
            self._task.plan([home], Mode.WRITE, retries=True)
        return [self._home if item is home and self._home else item for item in items]

    def _prune(self, members: list[Item], apply_set: ApplySet) -> None:
        task, manifests = self._task, self._manifests
        if any(item.troubled for item in members):
            task.findings.remark = f"{task.findings.remark} Nothing was pruned.".strip()
            return
        departed = rule_on_departed(task, members, apply_set)
        task.findings.items = [*members, *departed]
        going = {item.ref for item in departed if not item.action}
        for member in members if going else ():
            for ref in going.intersection(references(member)):
                member.warn(
                    f"its depends-on names {ref}, which has left the apply set and is pruned. Remove that entry."
                )
        wait = task.options.wait or self._application.awaits_ports
        task.delete(departed, wait, manifests.delete_options, manifests.waves)
        apply_set.narrow(members, departed)
