"""Deploys or removes a stack: plans all of it, writes and awaits it, and then prunes or rolls back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .._base import marks
from .._base.errors import ConvoyError
from .._base.objects import Object, Ref, as_timestamp, dig
from .._base.reasons import Reason
from .._base.words import some
from .._engine import (
    CHANGES,
    HELM,
    SET_LABEL,
    Action,
    Context,
    Field,
    FieldReport,
    Item,
    Mode,
    Options,
    Policy,
    Report,
    Task,
    warn_of_idle_services,
)
from .._helm.passes import ReleasePass
from .._helm.program import helm_for
from .._helm.releases import ReleaseOutcome
from .._helm.reporting import drift_in
from .._kube.masking import Redactor
from .._kube.secrets import with_texts
from .context import StackContext
from .digest import digest_of
from .leaving import Leaving
from .parts import Part, Stack, read_parts
from .passes import Links, PartsPass
from .planning import StackPlan, plan_stack
from .record import count_lasting
from .rehearsal import stops_a_run
from .reporting import PartReport, kept_in, note_parts
from .rollback import roll_back_stack


class StackReport(NamedTuple):
    report: Report
    parts: list[PartReport]
    drift: list[FieldReport]
    kept: list[tuple[str, str]]  # each object that was to go and stays, and why
    plan_digest: str  # only in check mode, or if one was expected


def deploy_stack(stack: Stack, options: Options, context: Context, binary_path: str = "helm") -> StackReport:
    task = Task(context, options)
    run = _Run(task, stack, binary_path)
    reporter = task.perform(run.perform)
    report = reporter.build()
    kept = [(str(ref), task.redactor.mask_known(why)) for ref, why in kept_in(task.findings)]
    report = replace(report, changed=report.changed or run.has_new_record)
    return StackReport(report, run.reports, reporter.fields(run.drift), kept, run.digest)


class _Run:
    def __init__(self, task: Task, stack: Stack, binary_path: str) -> None:
        self._task, self._stack, self._binary_path = task, stack, binary_path
        self.reports: list[PartReport] = []
        self.drift: list[tuple[Ref, Field]] = []
        self.digest, self.has_new_record = "", False

    def perform(self, task: Task) -> None:
        stack = self._stack
        documents = read_parts(stack, task.read)
        if not (stack.parts or stack.absent):
            task.findings.tally = "No parts."
            task.findings.warnings.append(
                "parts is empty, so nothing was done. To remove the stack, set state: absent."
            )
            return
        helm = task.cleanup.enter_context(helm_for(task, self._binary_path))
        context = StackContext(task, stack, documents, helm)
        if task.context.check_mode:
            self._may_be_executed(context, plan_stack(context))
            return
        with task.under_lease(context.record.ref, stack.manager, "stack") as lease:
            context = StackContext(task, stack, documents, helm)  # whose writes ask for the Lease
            plan = lease.covering(lambda: self._plan(context), task.progress.say)
            if self._may_be_executed(context, plan):
                self._execute(context, plan)
            lease.release(for_good=not context.record.exists)

    def _plan(self, context: StackContext) -> tuple[StackPlan, bool]:
        plan = plan_stack(context)
        return plan, not (plan.refusals or plan.is_settled) or context.record.differs_from(context.widened())

    def _may_be_executed(self, context: StackContext, plan: StackPlan) -> bool:
        """If not, the plan is the task's result."""
        task, stack, findings = self._task, self._stack, self._task.findings
        if plan.refusals and (task.context.check_mode or stops_a_run(plan.parts, plan.refusals)):
            _leave_only_refusals(plan)
            self._note(context, plan.parts, Leaving(context, task))
            raise ConvoyError("The rehearsal has failed, so nothing was written.")
        if task.context.check_mode or stack.expect_plan:
            self.digest = digest_of(context, plan)
        is_expected = stack.expect_plan in ("", self.digest) or not plan.changes  # as when a job is run twice
        if is_expected and not task.context.check_mode:
            return True
        self._note(context, plan.parts, plan.leaving)
        findings.notes += [*plan.parts.task.findings.notes, f"plan_digest: {self.digest}"]
        findings.warnings += plan.parts.task.findings.warnings
        self.has_new_record = is_expected and self._renews_record(context, context.selected)
        if not is_expected:
            findings.is_only_planned = True
            raise ConvoyError(
                f"The plan is not the one that expect_plan names, so nothing was written. Its digest is {self.digest}.",
                "Review the plan that is shown, and if it is right, run again with that digest.",
                Reason.CONFLICT,
            )
        return False

    def _execute(self, context: StackContext, plan: StackPlan) -> None:
        task, is_settled = self._task, plan.is_settled
        parts, leaving = PartsPass(context, task, plan.links), Leaving(context, task)
        parts.take_over_from(plan.parts, is_settled)
        try:
            self._prepare(context, plan, parts)
            releases = parts.run(is_ordered=not is_settled)
            will_roll_back = task.options.rollback and not parts.is_well
            parts.replace_items(releases.finish(parts.objects, restarts=not will_roll_back))
            if parts.is_well and is_settled:
                leaving = plan.leaving
                task.findings.warnings += plan.parts.task.findings.warnings
            elif parts.is_well:
                self._prune(parts, releases, leaving, plan.links)
            elif plan.leaving.is_due:
                task.findings.remark = f"{task.findings.remark} Nothing was removed.".strip()
            if task.options.rollback and not parts.is_well:
                roll_back_stack(context, parts, self._binary_path)
            elif task.options.wait:
                warn_of_idle_services(parts.objects, task.cluster)
        finally:
            self._note(context, parts, leaving)
        self._conclude(context, parts, leaving)

    def _prepare(self, context: StackContext, plan: StackPlan, parts: PartsPass) -> None:
        """The records come before all that they list, but after their own Namespace."""
        task = self._task
        if planned := plan.home(context.namespace):
            by_helm = Item(planned.desired._replace(policy=Policy(HELM), earlier=None))  # it has the release's marks
            home = next((item for item in parts.objects if item.ref == planned.ref), by_helm)
            task.plan([home], Mode.WRITE, retries=True)
            if home.causes:
                raise ConvoyError(home.causes[0].text, home.causes[0].next_step, home.causes[0].reason)
        context.record.save(context.widened())
        list(
            task.cluster.workers.map(lambda part: context.sets[part.name].widen(parts.manifests[part]), parts.manifests)
        )
        known = {entry.name for entry in context.record.entries.values()}
        for name in dict.fromkeys(name for part in context.selected for name in part.needs if name not in known):
            task.findings.warnings.append(f"The part {name} is needed, and this stack has never deployed it.")

    def _prune(self, parts: PartsPass, releases: ReleasePass, leaving: Leaving, links: Links) -> None:
        for part, item in parts.releases.items():  # one may not have been planned ahead
            links.owners.update({one.ref: part for one in item.outcome.items if one.body})
        leaving.find(parts, links)
        leaving.execute()
        gone = [item for item in leaving.objects if item.changed and item.ref.type in ("Secret", "ConfigMap")]
        if gone and leaving.is_well:  # for the workloads that could do without it
            parts.replace_items(releases.restart(parts.objects, gone))
        for part, application in parts.applications.items():
            parts.replace_items(application.hand_over_ports(parts.manifests[part], leaving.objects))

    def _note(self, context: StackContext, parts: PartsPass, leaving: Leaving) -> None:
        self.reports = note_parts(self._task.findings, context, parts, leaving)
        self.drift = drift_in(parts.releases.values())

    def _conclude(self, context: StackContext, parts: PartsPass, leaving: Leaving) -> None:
        task, undoing = self._task, self._task.findings.undoing
        if leaving.takes_the_record or task.deadline.forbids_new_work:
            return
        actions = {one.name: one.action for one in reversed(self.reports)}
        is_undone = undoing and undoing.outcome != "skipped"
        written = [part for part in context.selected if actions[part.name] not in (Action.FAILED, Action.SKIPPED)]
        written = [] if is_undone else written
        self.has_new_record = self._renews_record(context, written)
        entries = dict(context.record.entries)
        now = as_timestamp(task.cluster.client.now())
        for part in written:
            entry, has_changed = context.entry_of(part), actions[part.name] in CHANGES
            if has_changed or self._stack.record is not None:  # an earlier commit would be wrong for what is there now
                entry = entry._replace(record=self._record)
            members = [item for item in parts.manifests.get(part, ()) if item.live and item.body]
            time = now if has_changed or not entry.time else entry.time
            entries[entry.key] = entry._replace(time=time, objects=count_lasting(members))
        for part, items in parts.manifests.items():
            context.sets[part.name].forget_refused(items)
        context.record.save(leaving.update(list(entries.values())))
        if parts.is_well:
            _retire_former_sets(context, parts)

    @property
    def _record(self) -> Object:
        """Others may read the ConfigMap."""
        masked: Object = with_texts(self._stack.record or {}, Redactor(vaulted=self._task.context.vaulted).mask)
        return masked

    def _renews_record(self, context: StackContext, parts: Sequence[Part]) -> bool:
        return self._stack.record is not None and any(context.entry_of(part).record != self._record for part in parts)


def _leave_only_refusals(plan: StackPlan) -> None:
    parts, refusals = plan.parts, plan.refusals
    parts.replace_items(
        {item: item.refused(*refusals[item]) if item in refusals else Item(item.desired) for item in parts.objects}
    )
    for item in parts.releases.values():
        refused = item.outcome._replace(action=Action.FAILED, items=(), causes=refusals.get(item, ()))
        item.outcome = refused if item in refusals else ReleaseOutcome(Action.SKIPPED, revision=refused.revision)


def _retire_former_sets(context: StackContext, parts: PartsPass) -> None:
    """The apply sets whose objects this run has taken over. What such a set has besides is not ours to prune."""
    connection = context.task.cluster.client.connection
    former = {(dig(item.before, *SET_LABEL), item.ref.namespace) for item in parts.objects}
    places = {context.namespace, connection.namespace, *(namespace for _id, namespace in former if namespace)}
    for set_id in {set_id for set_id, _namespace in former if set_id and "." not in set_id}:
        name = set_id.rpartition("-")[0]
        for namespace in (place for place in places if marks.set_id(place, name) == set_id):
            apply_set = context.apply_set(name, namespace)
            if left := apply_set.load() and apply_set.members():
                context.task.findings.warnings.append(
                    f"The apply set {name} still has {some(str(item.ref) for item in left)}, which no part has taken "
                    f"over. If that is to go, run k8s_batch_apply with apply_set: {name}, namespace: {namespace} and "
                    "state: absent."
                )
            else:
                apply_set.dissolve()
