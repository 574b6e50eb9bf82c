"""The loop's work of writing objects: when one has to wait for another of its batch, and which refusals are none.

A dry run does not see the dry runs before it. So in a plan, a refusal that an earlier object would prevent is passed
over, and the object is marked as not tried.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from dataclasses import replace

from ..._base import paths
from ..._base.errors import ConvoyError
from ..._base.objects import Object, Ref, condition, is_false, is_true
from ..._base.reasons import Reason
from ..._cluster.cluster import Cluster
from ..._cluster.errors import ApiError, Unreachable
from ..._kube.dependents import is_terminating
from ..._kube.kinds import CRD, is_builtin
from ..graph.identity import not_served, promised_resources, with_resource
from ..graph.nodes import Node
from ..model import Act, Action, Cause, Change, Desired, Item, Outcome, Status, Write
from ..plan import allocations, requests, selectors
from ..plan.batch import Batch, is_new
from ..plan.cures import cure_for
from ..plan.planner import Planner
from ..plan.refusals import BRIEFLY, FOREVER, Refusal, interpret
from ..plan.requests import send, version_of
from ..plan.restarts import read_by
from ..policy import Form, UnknownFields, Writer
from .stuck_pods import free_stuck_pods, may_be_stuck
from .work import Mode, ObjectWork

_ESTABLISH_SECONDS = 10.0  # with several API servers it takes 5
_OPERATOR_SECONDS = 30.0  # for an operator that has become ready to bring its kinds


class Applier(ObjectWork):
    """An item may come with the Change of an earlier pass. That is executed, unless it may be out of date."""

    verb = "written"

    def __init__(self, cluster: Cluster, mode: Mode, batch: Batch, frees_pods: bool = False) -> None:
        """`frees_pods`: a StatefulSet may be stuck, as a rollback that broke off would have left it."""
        super().__init__(cluster, mode)
        self._batch, self._planner, self._is_dry = batch, Planner(cluster, batch), mode is not Mode.WRITE
        self._frees_pods = frees_pods and not self._is_dry
        self._services: dict[Item, Node] = {}  # of a run that waits
        self._followed_up: set[Ref] = set()
        self._claimants: dict[allocations.Allocation, list[Item]] = defaultdict(list)
        for item in batch.items:
            for allocation in () if item.action is Action.SKIPPED else allocations.of(item.body):
                self._claimants[allocation].append(item)

    def prepare(self, nodes: list[Node]) -> None:
        # While an object is held, something else may change it, or make it even in a Namespace that is new.
        held = {node.subject for node in nodes if node.needs}
        due = [node.subject for node in nodes if not node.subject.action]
        self._services.update(
            {one.subject: one for one in nodes if one.is_awaited and one.subject.ref.type == "Service"}
        )
        for item in due:
            change = item.outcome.change
            if item in held:
                item.outcome = Outcome()
            elif change and change.act is Act.NOTHING and not change.writes and self._still_holds(item):
                item.outcome = Outcome.of(change)
        unread = [item for item in due if not item.outcome.change]
        self.survey.take(unread, lambda item: item not in held and any(map(is_new, self._foundations(item.ref))))

    def is_idle(self, item: Item) -> bool:
        """All CRDs are sent before any is awaited, since each may take seconds."""
        if item.action in (None, Action.FAILED):
            return False
        is_new_crd = item.ref.type == CRD and item.changed and not self._is_dry
        return item.ref in self._followed_up or not (is_new_crd or (self._frees_pods and may_be_stuck(item)))

    def follow_up(self, item: Item) -> Outcome:
        self._followed_up.add(item.ref)
        if item.ref.type != CRD:
            free_stuck_pods(self.cluster.client, item, any_revision=False)
            return item.outcome
        live, pause, patience = item.live or {}, 0.02, self.cluster.deadline.another(_ESTABLISH_SECONDS)
        while not (is_true(condition(live, "Established")) or _names_refused(live)):
            if patience.passed or self.cluster.deadline.forbids_new_work:
                break
            patience.sleep(pause)
            pause = min(pause * 2, 0.5)
            with contextlib.suppress(ConvoyError):
                live = self.cluster.client.get(item.desired.path)
        return item.outcome._replace(live=live)

    def identify(self, item: Item) -> Desired:
        for needed in self._foundations(item.ref):
            if needed.action is None and needed.causes:
                raise Refusal(needed.causes[0], FOREVER)
            if needed.action is Action.FAILED and needed.live is None and needed.ref.type == CRD:
                raise Refusal(needed.causes[0])
            if needed.ref.type == CRD and _names_refused(needed.live or {}):
                text = f"{needed.ref} is not accepted: {condition(needed.live or {}, 'NamesAccepted').get('message')}."
                raise Refusal(Cause(Reason.REFUSED, text, "Give it other names.", fatal=True))
        crd = self._batch.crd_of(item.ref)  # another part of a stack may bring it
        return with_resource(item.desired, self.cluster, promised_resources([crd.body] if crd and crd.body else []))

    def read(self, item: Item, desired: Desired) -> Object | None:
        is_planned = item.outcome.change and not (item.outcome.is_sent or item.outcome.causes)
        return item.before if is_planned else self.survey.live(desired)

    def decide(self, item: Item, desired: Desired, live: Object | None, begun: Change | None) -> Change:
        is_ours_to_write = not self._is_dry and desired.policy.writer is Writer.WE
        if is_ours_to_write and item in self._services and selectors.is_switched(desired, live):
            held = {node.subject for node in self._services[item].followers()}
            workloads = [one for one in selectors.bringers(self._batch, desired, live) if one not in held]
            selectors.require_pods(self.cluster.client, desired, live, workloads)
        change = self._plan(item, desired, live, begun)
        if self._is_dry or desired.policy.writer is Writer.WE:
            return change
        return change._replace(writes=change.writes if change.clears_the_way else (), clears_the_way=False)  # for Helm

    def _plan(self, item: Item, desired: Desired, live: Object | None, begun: Change | None) -> Change:
        if desired.resource is None:
            return self._not_served(item)
        self._require_sole_claim(desired, live)
        planned = item.outcome.change
        if planned and live is planned.before and live and not begun and self._still_holds(item):
            writes = tuple(write._replace(version=version_of(live)) for write in planned.writes)
            return planned._replace(writes=writes)
        if self._is_dry and desired.policy.creates:
            if is_new(self._batch.crd_of(desired.ref)):
                return self._planner.assume(desired, None, "its CustomResourceDefinition does not exist yet")
            if self.mode is Mode.TRY and is_new(self._batch.namespace_of(desired.ref)):
                self._try_elsewhere(desired)
                return self._planner.assume(desired, None, "its Namespace does not exist yet")
        return self._planner.plan(desired, live, begun)

    def instead(self, desired: Desired, live: Object | None, change: Change | None, error: ConvoyError) -> Change:
        if isinstance(error, Unreachable) and change and not desired.ref.name and not self._is_dry:
            text = f"The {desired.ref.kind} of {desired.document.origin} may have been created, but no reply came."
            step = "Look for it before you run again: each try makes a new one."
            raise Refusal(Cause(Reason.UNREACHABLE, f"{text} {error}", step, fatal=True))
        if self._is_dry and is_terminating(live) and isinstance(error, Refusal) and error.obstacle.patience:
            return self._planner.assume(desired, None, "it is being deleted")
        if desired.policy.writer is Writer.ANOTHER and error.reason in (Reason.IMMUTABLE, Reason.HOLDS_DATA):
            return self._planner.assume(desired, live, "another will write it, and may replace it")
        if not isinstance(error, ApiError):
            raise error
        if change and live is None and (other := requests.instead(desired, change.writes[0], False, error)):
            return change._replace(writes=(other[0], *change.writes[1:]), warnings=(*change.warnings, *other[1]))
        if why := self._excuse(desired, error):
            return self._planner.assume(desired, live, why)
        crd = self._batch.crd_of(desired.ref)
        has_old_schema = (error.malformed or error.status == 422) and crd and crd.action is Action.UPDATED
        is_fresh = crd and self.cluster.client.now() - crd.outcome.written_at < BRIEFLY
        if (has_old_schema and is_fresh) or (self._is_dry and error.webhook):
            raise Refusal(interpret(desired, error).cause, BRIEFLY)
        raise error

    def _excuse(self, desired: Desired, error: ApiError) -> str:
        """For a dry run: why the real write may work all the same."""
        if found := allocations.holder_behind(error, self.cluster.client, desired):
            holder, allocation = found
            giver = self._batch.get(holder)  # it may be giving that up at this moment
            may_be_freed = giver and allocation not in allocations.of(giver.body)
            if may_be_freed and self._is_dry:
                return f"{holder} still has {allocation}"
            raise Refusal(allocations.held_by(desired, holder, allocation), BRIEFLY if may_be_freed else 0)
        if not self._is_dry:
            return ""
        crd = self._batch.crd_of(desired.ref)
        if crd and crd.changed and not error.transient and error.status != 403:
            return "its CustomResourceDefinition would change"
        if error.webhook and any(other.changed for other in self._batch.runs_code):
            return f"the webhook {error.webhook} does not answer yet"
        is_anothers = desired.policy.writer is Writer.ANOTHER
        if is_anothers and error.status == 403 and "cannot" in str(error) and not error.denied:
            return "this user may not, and another will write it"
        cure = None if error.transient else cure_for(str(error), desired.ref, self._batch.items)
        return f"{cure.ref} {'does not exist yet' if is_new(cure) else 'would change'}" if cure else ""

    def _foundations(self, ref: Ref) -> list[Item]:
        return list(filter(None, (self._batch.namespace_of(ref), self._batch.crd_of(ref))))

    def _still_holds(self, item: Item) -> bool:
        """Whether nothing that its Change was planned on has been written since."""
        if item.change.act is Act.RECREATE or not item.change.is_tried:
            return False
        sources = map(self._batch.get, read_by(item.desired))
        return not any(other and other.changed for other in (self._batch.crd_of(item.ref), *sources))

    def _require_sole_claim(self, desired: Desired, live: Object | None) -> None:
        """Both would pass a dry run, and one that is being recreated would then be lost."""
        wanted = allocations.of(desired.body)
        for allocation in sorted(wanted - allocations.of(live or {})) if wanted else ():
            if rival := next((other for other in self._claimants[allocation] if other.ref != desired.ref), None):
                text = f"{desired.ref} was not written: the definition gives {allocation} to {rival.ref} too."
                raise Refusal(Cause(Reason.CONFLICT, text, "Choose another for one of them.", fatal=True))

    def _not_served(self, item: Item) -> Change:
        """Something else in the batch may be about to bring the kind, so wait while that is still starting."""
        is_known = item.causes and item.causes[0].reason is Reason.NOT_SERVED
        cause = item.causes[0] if is_known else not_served(item.desired, self.cluster)
        if is_builtin(item.ref) or "." not in item.ref.group or self._batch.crd_of(item.ref):
            raise Refusal(cause)
        providers = [one for one in self._batch.runs_code if one.desired.resource and one.action is not Action.FAILED]
        if self._is_dry and any(other.changed for other in providers):
            return self._planner.assume(item.desired, None, "its kind is not served yet")
        if not providers or self._is_dry:
            raise Refusal(cause, BRIEFLY)
        starting = any(other.changed or other.status is not Status.READY for other in providers)
        raise Refusal(
            replace(cause, usual_for=_OPERATOR_SECONDS), _OPERATOR_SECONDS if starting else BRIEFLY, once_quiet=True
        )

    def _try_elsewhere(self, desired: Desired) -> None:
        """Finds what is invalid in an object whose Namespace does not exist yet."""
        policy, body = desired.policy, paths.with_value(desired.body, ("metadata", "namespace"), "default")
        is_strict = policy.unknown_fields is UnknownFields.REFUSE
        try:
            send(self.cluster.client, desired, Write(Form.CREATE, body, is_strict=is_strict), dry=True)
        except ApiError as error:
            if error.status in (400, 422) and error.code in ("BadRequest", "Invalid") and "denied" not in str(error):
                raise


def _names_refused(crd: Object) -> bool:
    return is_false(condition(crd, "NamesAccepted"))
