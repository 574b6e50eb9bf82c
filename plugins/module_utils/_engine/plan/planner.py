"""Decides what is to happen to one object: `plan(desired, live) -> Change`. The policy comes with what is desired.

It is the same for a manifest and for an object of a chart, in check mode and in a real run.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._base import paths
from ..._base.objects import Object, Ref, dig, same
from ..._base.paths import MISSING, Path
from ..._base.reasons import Reason
from ..._base.words import some
from ..._cluster.cluster import Cluster
from ..._cluster.errors import ApiError
from ..._kube import managed_fields, pod_specs
from ..._kube.dependents import is_terminating
from ..._kube.fields import content
from ..._kube.kinds import CRD, FOREGROUND, JOB, is_builtin
from ..._kube.pod_specs import has_failed
from ..model import Act, Cause, Change, Desired, Field, Write
from ..policy import Form, UnknownFields
from . import conflicts, patched_lists, removals, takeover
from .autoscalers import Autoscalers
from .batch import Batch
from .draft import Draft
from .holders import SET_LABEL
from .recreation import recreation
from .refusals import FOREVER, Refusal, immutable_fields, is_of_another_version
from .remarks import warnings_on, what_stays
from .requests import dry_run, send, set_managed_fields, version_of
from .restarts import mark_for_restart
from .schemas import require_used_fields
from .sharing import share
from .sources import Sources
from .unchanged import surely_unchanged

_CLUSTER_IP = ("spec", "clusterIP")


class _Trial(NamedTuple):
    """A dry run of an update."""

    write: Write
    preview: Object
    warnings: Sequence[str] = ()
    is_an_apply: bool = True  # so that the managedFields of the preview are those that the write would leave
    clears_the_way: bool = False
    adopts: tuple[Path, ...] = ()


class Planner:
    def __init__(self, cluster: Cluster, batch: Batch) -> None:
        self._cluster, self._client, self._batch = cluster, cluster.client, batch
        self._autoscalers, self._sources = Autoscalers(cluster.client, batch), Sources(cluster.client, batch)

    def plan(self, desired: Desired, live: Object | None, begun: Change | None = None) -> Change:
        """It raises a Refusal, or the server's own. `begun` has been sent for this object earlier in the run."""
        if live is None:
            return self._creation(desired, begun)
        if is_terminating(live) and not _edits_finalizers(desired):
            raise Refusal(_still_going(desired.ref, live), FOREVER)
        is_our_making = begun and dig(begun.before, "metadata", "uid") != live["metadata"]["uid"]
        why = "it had failed" if has_failed(live) and desired.policy.may_recreate(desired.ref) else ""
        kept: list[Field] = []
        while is_our_making or not why:
            draft = self.draft(desired, live, begun)
            draft.leave_all(kept)
            try:
                return self._update(draft, live)
            except ApiError as error:
                if is_our_making or not (fields := immutable_fields(error)):
                    raise
            # The field that cannot change may be one that is left to another manager.
            kept = [] if kept else conflicts.foresee(self.draft(desired, live, begun), live).keep
            why = "" if kept else f"{some(fields)} cannot be changed in place"
        draft = self.draft(desired, live, begun)
        return recreation(self._cluster, draft, live, why, self._write_of(draft, None))

    def assume(self, desired: Desired, live: Object | None, why: str) -> Change:
        """For an object that the server cannot try until the rest of the batch exists."""
        draft, act = self.draft(desired, live), Act.UPDATE if live else Act.CREATE
        note = f"not tried on the server: {why}"
        return Change(act, live, {**(live or {}), **draft.body}, note=note, is_tried=False, edits=draft.edits)

    def draft(self, desired: Desired, live: Object | None, begun: Change | None = None) -> Draft:
        as_read, live = live, live and takeover.migrated(live, desired)
        if live and _is_a_fragment(desired, live):
            desired = desired._replace(document=replace(desired.document, whole=False))
        draft = Draft(desired, live)
        if live is not as_read:
            draft.succeeded = _names_of_managers(as_read) - _names_of_managers(live)
        if desired.policy.set_id and desired.document.whole:  # what we only patch is not ours to prune
            draft.put(SET_LABEL, desired.policy.set_id)
        share(draft, self._autoscalers, lambda: self._as_stored(Draft(desired, live)))
        mark_for_restart(draft, self._sources, begun)
        return draft

    def is_shared(self, desired: Desired, live: Object, path: Path) -> bool:
        """Whether a field of the live object is another's to change."""
        draft = self.draft(desired, live)
        if draft.is_shared(path) or draft.is_preserved(path) or any(path == left.path for left in draft.left):
            return True
        return path == ("spec", "replicas") and bool(self._autoscalers.of(desired.ref, live))

    def _creation(self, desired: Desired, begun: Change | None) -> Change:
        if not desired.policy.creates:
            note = "it does not exist, and state: patched does not create it"
            return Change(Act.SKIP, note=note, warnings=(f"{note}.",))
        draft = self.draft(desired, None)
        writes = begun.then if begun and begun.then else (self._write_of(draft, None),)
        # What a POST has made is then applied, so that the next run has nothing to take over.
        is_posted = len(writes) > 1 or self._client.connection.adds_owners
        must_apply = is_posted and draft.applies and bool(desired.ref.name) and not desired.served.is_request
        change = Change(Act.CREATE, None, draft.body, writes, warnings=tuple(draft.warnings), is_tried=False)
        return change._replace(clears_the_way=must_apply, edits=draft.edits)

    def _update(self, draft: Draft, live: Object) -> Change:
        is_unchanged = surely_unchanged(draft)
        if is_unchanged and not self._predecessors(draft, draft.live):
            return _described(draft, Change(Act.NOTHING, live, live), live)
        trial = _Trial(self._write_of(draft, live), live) if is_unchanged else self._try(draft, live)
        decision = conflicts.decide(draft, live, trial.preview, trial.is_an_apply)
        if decision.keep:
            draft.leave_all(decision.keep)
            trial = self._try(draft, live)
        act, is_marked = _act(draft, live, trial.preview), _differ(draft, live, trial.preview, with_marks=True)
        if draft.desired.ref.type == CRD and act is not Act.NOTHING and not draft.desired.policy.drops_fields:
            require_used_fields(self._client, self._batch, live, trial.preview)
        earlier = self._predecessors(draft, trial.preview) if trial.is_an_apply else []
        writes: tuple[Write, ...] = ()
        if is_marked or (trial.is_an_apply and not earlier and _holds_other_fields(draft, live, trial.preview)):
            writes = (trial.write._replace(force=decision.force),)
        change = Change(
            act,
            live,
            live if act is Act.NOTHING else trial.preview,
            writes or ((self._takeover(draft, trial.preview),) if earlier else ()),
            f"taken over from {some(dict.fromkeys(earlier))}" if earlier else "",
            tuple(decision.take),
            warnings=tuple(trial.warnings),
            is_contested=decision.force,
            clears_the_way=bool(writes) and (trial.clears_the_way or bool(earlier)),
            adopts=trial.adopts,
        )
        return _described(draft, change, trial.preview if is_marked else live)

    def _try(self, draft: Draft, live: Object) -> _Trial:
        """Where the plain write is refused for what is in the live object, that is cleared out of its way."""
        ref, adopts = draft.desired.ref, removals.aliases(draft)
        try:
            trial = self._dry_run(draft, live, adopts)
        except ApiError as error:
            can_clear = error.status == 422 and is_builtin(ref) and not draft.desired.policy.replaces
            if draft.applies and is_of_another_version(error):
                draft.live = takeover.in_version(draft.live or {}, draft.desired.api_version)
            elif can_clear and (found := removals.rivals(draft)):
                adopts += found
            else:
                raise
            trial = self._dry_run(draft, live, adopts)
        if version_of(trial.preview) != version_of(live) and _differ(draft, live, trial.preview, with_marks=True):
            raise ApiError(409, f"{ref} has changed since it was read")  # as a real write of that version would
        if paths.get(live, _CLUSTER_IP) == "None" and _CLUSTER_IP in removals.dropped(draft):
            # The server keeps the address of a Service that declares none, and so keeps a headless one headless.
            raise ApiError(422, "", causes=[{"field": "spec.clusterIP", "message": "field is immutable"}])
        return trial

    def _dry_run(self, draft: Draft, live: Object, adopts: list[Path]) -> _Trial:
        """Dry runs do not see each other. So where managedFields are to change first, a patch stands in for both."""
        desired, write = draft.desired, self._write_of(draft, live)
        clears_the_way = draft.live is not live or (draft.applies and bool(adopts))
        if not desired.document.whole and write.form is Form.STRATEGIC:
            write = _exact(desired, write._replace(body=removals.removing(write.body, adopts, live)), live)
        elif desired.document.whole and not desired.policy.replaces and (clears_the_way or not draft.applies):
            form, patch = removals.as_patch(draft, adopts)
            write = write._replace(form=form, body=patch)
        write, (preview, warnings) = dry_run(self._client, desired, write, exists=True)
        is_a_patch = not desired.document.whole and write.form is Form.STRATEGIC
        if is_a_patch and (path := patched_lists.lacking(write.body, preview)):
            text = f"{desired.ref} was not written: a patch would merge entries of {paths.render(path)} into one."
            raise Refusal(Cause(Reason.REFUSED, text, "Join those entries, or set merge_type: [merge].", fatal=True))
        if clears_the_way:
            entries = takeover.with_adopted(draft.live or {}, adopts if draft.applies else (), draft.manager)
            write = set_managed_fields(entries, draft.manager, live)
        return _Trial(write, preview, warnings, write.form is Form.APPLY, clears_the_way, tuple(adopts))

    def _write_of(self, draft: Draft, live: Object | None) -> Write:
        desired, policy, adds_owners = draft.desired, draft.desired.policy, self._client.connection.adds_owners
        if live is None:  # ansible-operator's proxy adds its owner reference only to a POST
            can_apply = draft.applies and desired.ref.name and not (adds_owners or desired.served.is_request)
            form = Form.APPLY if can_apply else Form.CREATE
        elif policy.replaces:
            form = Form.REPLACE
        elif draft.applies:
            form = Form.APPLY
        else:  # no custom kind takes a strategic merge patch
            form = policy.patch_forms[0] if is_builtin(desired.ref) else min(policy.patch_forms, key=_is_strategic)
        is_strict = policy.unknown_fields is UnknownFields.REFUSE and form is not Form.APPLY
        version = version_of(live) if draft.pinned or form is Form.REPLACE else ""
        return Write(form, draft.body, draft.manager, version, is_strict=is_strict)

    def _as_stored(self, draft: Draft) -> Object | None:
        """None if the server refuses it, which the real write will tell."""
        try:
            write = self._write_of(draft, draft.live) if draft.desired.resource else None
            return write and dry_run(self._client, draft.desired, write, bool(draft.live))[1].body
        except ApiError as error:
            if error.transient and not error.webhook:
                raise
            return None

    def _predecessors(self, draft: Draft, obj: Object | None) -> list[str]:
        """Helm goes by its own record, and takes nothing over."""
        is_ours = draft.applies and draft.desired.earlier is None
        return takeover.predecessors(obj or {}, draft.manager, draft.is_shared) if is_ours else []

    def _takeover(self, draft: Draft, preview: Object) -> Write:
        """It records our fields too, so no apply is needed where no value changes."""
        defaults: Object = {}
        with contextlib.suppress(ApiError):  # refused for kinds that are immutable, from which nothing can be dropped
            whole = Write(Form.REPLACE, draft.body, draft.manager, version_of(preview))
            defaults = send(self._client, draft.desired, whole, dry=True).body
        entries = takeover.managed_fields_after(preview, draft.manager, defaults)
        return set_managed_fields(entries, draft.manager, preview)


def _names_of_managers(obj: Object | None) -> set[str]:
    return {manager.name for manager in managed_fields.managers(obj)}


def _is_strategic(form: Form) -> bool:
    return form is Form.STRATEGIC


def _described(draft: Draft, change: Change, result: Object) -> Change:
    live = change.before or {}
    warnings = (*change.warnings, *draft.warnings, *warnings_on(draft, live, result))
    note = change.note or what_stays(draft.desired, live)
    edits = draft.edits if draft.desired.earlier is not None else ()
    return change._replace(note=note, left=tuple(draft.left), warnings=warnings, edits=edits)


def _differ(draft: Draft, live: Object, preview: Object, with_marks: bool = False) -> bool:
    with_status = "status" in draft.body
    return not same(content(live, with_status, with_marks), content(preview, with_status, with_marks))


def _act(draft: Draft, live: Object, preview: Object) -> Act:
    if not _differ(draft, live, preview):
        return Act.NOTHING
    return Act.RESTART if pod_specs.replaces_pods(live, preview) else Act.UPDATE


def _exact(desired: Desired, write: Write, live: Object) -> Write:
    body = patched_lists.exact(write.body, live) if is_builtin(desired.ref) else write.body
    return write if body is write.body else write._replace(body=body, version=version_of(live))


def _is_a_fragment(desired: Desired, live: Object) -> bool:
    """Whether an inline document has only ever added to what a manifest declares, and as a whole would erase that."""
    policy = desired.policy
    if not (policy.spares_manifests and desired.document.is_inline):
        return False
    applied = managed_fields.applied_by(live, policy.manager)
    patched = [manager for manager in managed_fields.managers(live) if manager.name == policy.patch_manager]
    if applied is None or not (patched or applied.is_marked):
        return False
    added = (path for manager in patched for path in managed_fields.fields(manager.tree))
    has_added = any(
        paths.get(desired.body, path) not in (MISSING, {}) and not managed_fields.holds(applied.tree, path)
        for path in added
    )
    return (has_added or applied.is_marked) and bool(removals.dropped(Draft(desired, live)))


def _edits_finalizers(desired: Desired) -> bool:
    return not desired.policy.creates or (not desired.document.whole and "finalizers" in desired.body["metadata"])


def _still_going(ref: Ref, live: Object) -> Cause:
    finalizers = live["metadata"].get("finalizers") or ["its contents or containers"]
    if ref.type == JOB and finalizers == [FOREGROUND]:
        text = f"{ref} is deleted, and is created again once the Pods of its earlier run have stopped."
        return Cause(Reason.SLOW, text, "Run again once they have.", vague=True)
    return Cause(
        Reason.FINALIZER,
        f"{ref} is being deleted, and is held by {some(finalizers)}; it is created again once gone.",
        "Wait until it is gone, or find out why its controller does not release it.",
    )


def _holds_other_fields(draft: Draft, live: Object, preview: Object) -> bool:
    """Whether the apply would change which fields we hold. If we skipped it, a field dropped later would stay."""
    differing = _applied_fields(live, draft.manager) ^ _applied_fields(preview, draft.manager)
    return any(not draft.is_shared(path) and paths.get(preview, path) not in ({}, paths.MISSING) for path in differing)


def _applied_fields(obj: Object, name: str) -> set[paths.Path]:
    manager = managed_fields.applied_by(obj, name)
    return set(managed_fields.fields(manager.tree)) if manager else set()
