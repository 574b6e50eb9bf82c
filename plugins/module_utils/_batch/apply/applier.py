"""The loop's work for k8s_batch_apply: writes one object, or says what it is waiting for."""

from __future__ import annotations

import contextlib
import time
from collections import defaultdict

from ..._base.errors import ConvoyError
from ..._base.objects import Object, condition, is_false, is_true
from ..._base.reasons import Reason
from ..._cluster.cluster import Cluster
from ..._cluster.errors import ApiError
from ..kinds import CRD, NAMESPACE, Stage, is_builtin, may_run_code, stage_of
from ..loop.graph import Node, State
from ..model import Action, Cause, Item, Status
from ..options import WriteOptions
from ..plan.dependencies import defined_by
from ..plan.serving import find_resource, not_served
from ..plan.survey import Survey
from ..send import allocations
from ..send.refusals import BRIEFLY, Later, Refused, interpret
from ..send.work import ObjectWork
from ..share.sharing import Sharing
from .stuck_pods import free_stuck_pods, may_be_stuck
from .writer import Writer

_ESTABLISH_SECONDS = 10.0  # with several API servers it takes 5
_OPERATOR_SECONDS = 30.0  # for an operator that has become ready to bring its kinds


class Applier(ObjectWork):
    """Of the batch's other items, its workers only read what the loop has recorded."""

    verb = "written"

    def __init__(self, cluster: Cluster, options: WriteOptions, items: list[Item], sharing: Sharing) -> None:
        super().__init__(cluster)
        self._check_mode, self._items = options.check_mode, items
        self._frees_pods = options.rollback and not options.check_mode
        self._writer = Writer(cluster, options, sharing)
        self._survey = Survey(cluster)
        self._namespaces = {item.ref.name: item for item in items if item.ref.type == NAMESPACE}
        self._crds = {defined_by(item): item for item in items if item.ref.type == CRD}
        self._runs_code = [item for item in items if may_run_code(item.ref)]
        self._claimants: dict[allocations.Allocation, list[Item]] = defaultdict(list)
        for item in items:
            if not item.action:
                for allocation in allocations.of(item.document.body):
                    self._claimants[allocation].append(item)

    def prepare(self, nodes: list[Node]) -> None:
        first_tries = [node for node in nodes if node.state is State.BLOCKED and not node.subject.action]
        # While an object is held, something else may make it, even in a Namespace that is new.
        held = {node.subject for node in first_tries if node.needs}
        self._survey.take(
            [node.subject for node in first_tries], lambda item: item not in held and self._has_new_foundation(item)
        )

    def do(self, item: Item) -> None:
        if item.action is Action.FAILED:
            raise Refused(item.causes[0])
        if item.action is None:
            try:
                self._apply(item)
            finally:
                self._survey.forget(item)
            if self._frees_pods and may_be_stuck(item):  # as a rollback that broke off may have left it
                free_stuck_pods(self.cluster.client, item, any_revision=False)
        elif item.ref.type == CRD:
            self._await_established(item)

    def goes_on(self, before: Item, after: Item) -> bool:
        """All CRDs are sent before any is awaited, since each may take seconds."""
        return after.ref.type == CRD and after.changed and not before.action and not self._check_mode

    def _has_new_foundation(self, item: Item) -> bool:
        return self._is_new(self._namespaces.get(item.ref.namespace)) or self._is_new(self._crd_of(item))

    def _is_new(self, item: Item | None) -> bool:
        return item is not None and item.action is Action.CREATED

    def _crd_of(self, item: Item) -> Item | None:
        return self._crds.get((item.ref.group, item.ref.kind))

    def _await_established(self, crd: Item) -> None:
        end, pause = time.monotonic() + _ESTABLISH_SECONDS, 0.02
        while crd.action in (Action.CREATED, Action.UPDATED) and time.monotonic() < end:
            obj = crd.live or {}
            if is_true(condition(obj, "Established")) or _names_refused(crd) or self.cluster.deadline.forbids_new_work:
                return
            time.sleep(pause)
            pause = min(pause * 2, 0.5)
            with contextlib.suppress(ConvoyError):
                crd.live = self.cluster.client.get(crd.path)

    def _apply(self, item: Item) -> None:
        self._require_foundations(item)
        if not find_resource(item, self.cluster):
            return self._not_served(item)
        if item.served.is_request:
            return self._writer.submit(item)
        try:
            live = self._survey.live(item)
            self._require_sole_claim(item, live)
            return self._write(item, live)
        except ApiError as error:
            held = allocations.holder_behind(error, self.cluster.client, item)
            if held is None:
                raise
        holder, allocation = held
        # Another Service of the batch may be giving it up at this moment.
        may_be_freed = any(
            other.ref == holder and allocation not in allocations.of(other.document.body) for other in self._items
        )
        if may_be_freed and self._check_mode:
            return self._writer.assume(item, item.live, f"{holder} still has {allocation}")
        raise Later(allocations.held_by(item, holder, allocation), BRIEFLY if may_be_freed else 0)

    def _require_sole_claim(self, item: Item, live: Object | None) -> None:
        """Both would pass a dry run, and one that is being recreated would then be lost."""
        for allocation in sorted(allocations.of(item.document.body) - allocations.of(live or {})):
            rivals = (other for other in self._claimants[allocation] if other.document is not item.document)
            if rival := next(rivals, None):
                text = f"{item.ref} was not written: the definition gives {allocation} to {rival.ref} too."
                raise Refused(Cause(Reason.CONFLICT, text, "Choose another for one of them.", fatal=True))

    def _write(self, item: Item, live: Object | None) -> None:
        if self._check_mode:
            return self._try_out(item, live)
        try:
            return self._writer.write(item, live)
        except ApiError as error:
            crd = self._crd_of(item)
            if crd and crd.changed and (error.malformed or error.status == 422) and self._just_written(crd):
                # The server may still use the old schema.
                raise Later(interpret(item, error).obstacle.cause, BRIEFLY) from None
            raise

    def _just_written(self, item: Item) -> bool:
        return item.action is Action.UPDATED and self.cluster.client.now() - item.written_at < BRIEFLY

    def _require_foundations(self, item: Item) -> None:
        for needed in filter(None, (self._namespaces.get(item.ref.namespace), self._crd_of(item))):
            if needed.action is None and needed.causes:
                raise Later(needed.causes[0])
            if needed.action is Action.FAILED and needed.before is None and needed.ref.type == CRD:
                raise Refused(needed.causes[0])
            if _names_refused(needed):
                said = condition(needed.live or {}, "NamesAccepted").get("message")
                raise Refused(
                    Cause(Reason.REFUSED, f"{needed.ref} is not accepted: {said}.", "Give it other names.", fatal=True)
                )

    def _not_served(self, item: Item) -> None:
        """Something else in the batch may be about to bring the kind, so wait while that is still starting."""
        if item.causes and item.causes[0].reason is Reason.NOT_SERVED:
            cause = item.causes[0]
        else:
            cause = not_served(item, self.cluster)
        if is_builtin(item.ref) or "." not in item.ref.group or self._crd_of(item):
            raise Refused(cause)
        providers = [other for other in self._runs_code if other.resource and other.action is not Action.FAILED]
        if self._check_mode and any(other.changed for other in providers):
            return self._writer.assume(item, None, "its kind is not served yet")
        if not providers or self._check_mode:
            raise Later(cause, BRIEFLY)
        starting = any(other.changed or other.status is not Status.READY for other in providers)
        raise Later(cause, _OPERATOR_SECONDS if starting else BRIEFLY, once_quiet=True)

    def _try_out(self, item: Item, live: Object | None) -> None:
        """Check mode. A refusal that the batch's own earlier objects would have prevented is none."""
        crd = self._crd_of(item)
        if self._writer.skips(item, live):
            return None
        if crd and self._is_new(crd):
            return self._writer.assume(item, None, "its CustomResourceDefinition does not exist yet")
        if self._is_new(self._namespaces.get(item.ref.namespace)):
            self._writer.try_elsewhere(item)
            return self._writer.assume(item, None, "its Namespace does not exist yet")
        try:
            return self._writer.write(item, live)
        except Later:
            return self._writer.assume(item, None, "it is being deleted")
        except ApiError as error:
            if crd and crd.changed and not error.transient and error.status != 403:
                return self._writer.assume(item, live, "its CustomResourceDefinition would change")
            if error.webhook and any(other.changed for other in self._runs_code):
                return self._writer.assume(item, live, f"the webhook {error.webhook} does not answer yet")
            if error.status in (403, 404) and (needed := self._new_object_named_in(str(error))):
                return self._writer.assume(item, live, f"{needed.ref} does not exist yet")
            if error.webhook:
                raise Later(interpret(item, error).obstacle.cause, BRIEFLY) from None
            raise

    def _new_object_named_in(self, message: str) -> Item | None:
        text = message.lower()
        words = text.replace('"', " ").split()
        for other in self._items:
            is_new_policy = self._is_new(other) and stage_of(other.ref) is Stage.POLICIES
            if is_new_policy and other.ref.kind.lower() in text and other.ref.name in words:
                return other
        return None


def _names_refused(item: Item) -> bool:
    return item.ref.type == CRD and is_false(condition(item.live or {}, "NamesAccepted"))
