"""Runs `helm test` for a release once it is ready. That is a node of its own, so that others can wait for it.

Helm's record says whether the tests of a revision have passed. They run until they have, and then never again.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._base.errors import ConvoyError
from .._base.marks import is_ours
from .._base.objects import Object
from .._base.reasons import Reason
from .._engine import Attempt, Cause, JobFollower, Node, Obstacle, Result
from . import hooks, revisions
from .advice import HelmFailed
from .chart import objects_in
from .context import ReleaseContext
from .revisions import Revision


@dataclass(eq=False, repr=False)
class ReleaseTest:
    context: ReleaseContext

    @property
    def causes(self) -> tuple[Cause, ...]:
        return self.context.item.causes

    def run(self) -> Result:
        """Its value is Helm's record, if helm has written that anew."""
        context, outcome = self.context, self.context.item.outcome
        if not (outcome.plan and outcome.is_well) or (context.check_mode and outcome.plan.verb):
            return Result(None)
        try:
            installed = context.read(outcome.record) if outcome.plan.verb and outcome.record else outcome.plan.basis
            tests = hooks.tests_in(installed.stored) if installed else []
            if not tests:
                context.warn(f"Release {context.release} was not tested, as its chart has no tests.")
            if not installed or context.check_mode or all(hooks.phase_of(hook) == "Succeeded" for hook in tests):
                return Result(None)
            return self._test(installed.revision, tests)
        except ConvoyError as error:
            return Result(None, Obstacle(Cause(Reason.HELM, error.problem, error.next_step, fatal=True)))

    def interrupt(self) -> None:
        self.context.helm.stop()

    def _test(self, revision: Revision, tests: list[Object]) -> Result:
        context, cause = self.context, None
        release = replace(context.release, driver=revision.store.plural)
        refs = context.refs(obj for hook in tests for obj in objects_in(hook["manifest"], release))
        with JobFollower(context.client, context.task.redactor, list(refs)) as followed:
            try:
                context.helm.test(release)
            except HelmFailed as error:
                stored = revisions.content(context.last_client, revision)
                found = hooks.failure(context, stored, "test", followed, error.timed_out)
                cause = found[1] if found else Cause(Reason.HELM, error.problem, error.next_step, fatal=True)
        # Helm has dropped the annotations of its record.
        noted = {key: text for key, text in (revision.metadata.get("annotations") or {}).items() if is_ours(key)}
        record = revisions.amend(context.last_client, revision, {"annotations": noted})
        return Result(record, Obstacle(cause) if cause else None)


class TestWork:
    verb = "tested"

    def begin(self, nodes: list[Node]) -> list[Attempt]:
        return [node.subject for node in nodes]

    def record(self, node: Node, value: Revision | None) -> None:
        item = node.subject.context.item
        item.outcome = item.outcome._replace(record=value or item.outcome.record)

    def note(self, node: Node) -> None:
        item = node.subject.context.item
        if node.blocker and item.outcome.is_well:
            text = f"Release {item.release} was not tested, because of {node.blocker.name}."
            item.outcome = item.outcome._replace(causes=(Cause(Reason.HELD, text, "Run again.", vague=True),))
        elif node.cause:
            item.outcome = item.outcome._replace(causes=(node.cause,))
