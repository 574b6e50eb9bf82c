"""Brings one object to what its document declares, writing only if something differs."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Sequence
from dataclasses import replace

from ..._base import paths
from ..._base.objects import Object, Ref, condition, dig, is_true, same
from ..._base.reasons import Reason
from ..._base.words import some
from ..._cluster.cluster import Cluster
from ..._cluster.errors import ApiError, Unreachable
from ..kinds import FOREGROUND, JOB, is_builtin
from ..model import Action, Cause, Field, Item
from ..options import WriteOptions
from ..plan import compare, ownership
from ..send import patched_lists
from ..send.draft import Draft
from ..send.refusals import Later, Refused, immutable_fields, interpret
from ..send.requests import APPLY, CREATE, REPLACE, STRATEGIC, Sender, Write
from ..share import conflicts, takeover
from ..share.sharing import Sharing
from .recreation import Recreation
from .remarks import remark
from .replacement import Replacement, replacement_for

_RACES = 8  # fresh starts for one object, while others write between our read and our write


class _Again(Exception):
    """What we read is out of date."""


class Writer:
    def __init__(self, cluster: Cluster, options: WriteOptions, sharing: Sharing) -> None:
        self._client, self._options, self._sharing = cluster.client, options, sharing
        self._sender = Sender(cluster.client, options)
        self._recreation = Recreation(cluster, options, self._sender)
        self._replacements: dict[Ref, Replacement] = {}  # of the objects that have been deleted to be created again

    def write(self, item: Item, live: Object | None) -> None:
        """Settles the item, or raises."""
        try:
            self._write_racing(item, live)
        except ApiError as error:
            if item.ref in self._replacements and item.written is item.before:
                raise interpret(item, error, "created again, after it had been deleted") from None
            raise

    def _write_racing(self, item: Item, live: Object | None) -> None:
        for race in range(_RACES):
            try:
                return self._write(item, live)
            except ApiError as error:
                is_overtaken = error.status == 409 or (error.status == 404 and live)
                if not is_overtaken or race == _RACES - 1:
                    if (error.webhook or not error.transient) and item.written is None:
                        item.attempted = None
                    raise
            except _Again:
                pass
            self._client.deadline.sleep(random.uniform(0, 0.02 * race))
            live = self._client.find(item.path) if item.ref.name else None
        step = "Find out what keeps writing it with k8s_batch_wait."
        raise Later(Cause(Reason.CONFLICT, f"{item.ref} changes faster than it can be read and written.", step))

    def submit(self, item: Item) -> None:
        """For a kind that is a request, such as an access review. Nothing is stored that could be read or awaited."""
        try:
            reply = self._sender.send(item, Write(CREATE, item.document.body, self._options.manager), dry=False)
        except ApiError as error:
            if error.code != "AlreadyExists":
                raise
            return self._settle(item, Action.UNCHANGED, item.document.body)
        paths.remove(reply, ("spec", "token"))  # a TokenReview's reply repeats it
        return self._settle(item, Action.CREATED, {"metadata": {}, **reply})

    def skips(self, item: Item, live: Object | None) -> bool:
        if live is None and self._options.state == "patched":
            item.action, item.note = Action.SKIPPED, "it does not exist, and state: patched does not create it"
            item.warn(f"{item.note}.")
        return item.action is Action.SKIPPED

    def assume(self, item: Item, live: Object | None, why: str) -> None:
        """In check mode, for an object that the server cannot try out until the rest of the batch exists."""
        body = self._sharing.draft(item, live).body
        item.before, item.note = live, f"not tried on the server: {why}"
        self._settle(item, Action.UPDATED if live else Action.CREATED, {**(live or {}), **body})

    def try_elsewhere(self, item: Item) -> None:
        """In check mode, finds what is invalid in an object whose Namespace does not exist yet."""
        body = {**item.document.body, "metadata": {**item.document.body["metadata"], "namespace": "default"}}
        strict = item.document.whole and self._options.unknown_fields != "drop"
        query = {"dryRun": "All", "fieldValidation": "Strict" if strict else ""}
        try:
            self._client.request("POST", item.served.path("default"), body, query)
        except ApiError as error:
            if error.status in (400, 422) and error.code in ("BadRequest", "Invalid") and "denied" not in str(error):
                raise

    def _write(self, item: Item, live: Object | None) -> None:
        item.live = live
        if item.attempted is None:
            item.before = live
        if live is None:
            return self._create(item)
        if live["metadata"].get("deletionTimestamp") and not self._edits_finalizers(item):
            raise Later(_still_going(item, live))
        if has_failed(item, live) and self._options.may_recreate(item.ref) and not item.attempted:
            return self._recreate(item, live, "it had failed")
        why = self._update_in_place(item, live)
        if why:  # the field that cannot change may be one that is left to another manager
            kept = conflicts.foresee(item, self._sharing.draft(item, live), live, self._options).keep
            if kept:
                why = self._update_in_place(item, live, kept)
        return self._recreate(item, live, why) if why else None

    def _update_in_place(self, item: Item, live: Object, kept: Sequence[Field] = ()) -> str:
        """Why that cannot be done, if so."""
        try:
            self._update(item, live, kept)
        except ApiError as error:
            is_our_making = item.attempted and dig(item.before, "metadata", "uid") != live["metadata"]["uid"]
            if is_our_making or not (fields := immutable_fields(error)):
                raise
            return f"{some(fields)} cannot be changed in place"
        return ""

    def _edits_finalizers(self, item: Item) -> bool:
        if self._options.state == "patched":
            return True
        return not item.document.whole and "finalizers" in item.document.body["metadata"]

    def _create(self, item: Item) -> None:
        if self.skips(item, None):
            return None
        draft, replacement = self._sharing.draft(item, None), self._replacements.get(item.ref)
        if replacement and replacement.holders:
            return self._create_with_others_fields(item, replacement)
        write = self._sender.first_choice(item, replace(draft, body=replacement.body) if replacement else draft)
        item.attempted = item.attempted or Action.CREATED
        try:
            _write, created = self._sender.send_adapting(item, write, None, dry=False)
        except Unreachable as error:
            if item.ref.name or self._options.check_mode:
                raise
            text = f"The {item.ref.kind} of {item.document.origin} may have been created, but no reply came. {error}"
            step = "Look for it before you run again: each try makes a new one."
            raise Refused(Cause(Reason.UNREACHABLE, text, step, fatal=True)) from None
        if draft.whole and item.ref.name and self._client.connection.adds_owners and not self._options.check_mode:
            item.written = created
            raise _Again  # to apply it now, so that the next run has nothing to take over
        item.ref = item.ref._replace(name=created["metadata"].get("name", ""))
        return self._settle(item, Action.CREATED, created)

    def _create_with_others_fields(self, item: Item, replacement: Replacement) -> None:
        """Whoever creates an object holds all of it. So the others get their fields back, and ours are then written.

        The creator's name is not ours, so that a run that breaks off here leaves those fields safe from the next one.
        """
        manager = f"{self._options.manager}-recreate"
        item.written = self._sender.send(item, Write(CREATE, replacement.body, manager), dry=False)
        self._sender.set_holders(item, replacement.holders, manager)
        raise _Again

    def _update(self, item: Item, live: Object, kept: Sequence[Field]) -> None:
        draft = self._sharing.draft(item, live)
        draft.leave_all(kept)
        item.left = draft.left
        if self._surely_unchanged(item, draft, live):
            remark(item, draft, live, self._options)
            return self._settle(item, Action.UNCHANGED, live)
        write, preview = self._preview(item, draft, live)
        decision = conflicts.decide(item, draft, live, preview, self._options)
        if decision.keep:
            draft.leave_all(decision.keep)
            write, preview = self._preview(item, draft, live)
        changed = self._differ(item, live, preview)
        marked = self._differ(item, live, preview, with_marks=True)
        action = Action.UPDATED if changed else Action.UNCHANGED
        item.taken += [field for field in decision.take if field not in item.taken]
        remark(item, draft, preview if marked else live, self._options)
        taking_over = write.form == APPLY and takeover.predecessors(preview, draft.manager, draft.is_shared)
        is_due = marked or (write.form == APPLY and not taking_over and _holds_other_fields(draft, live, preview))
        if self._options.check_mode:
            item.is_due = bool(is_due or taking_over)
            return self._settle(item, action, preview if changed else live)
        result = live
        if is_due:
            if changed and not item.attempted:
                item.attempted = action
            result = item.written = self._sender.send(item, write, False, decision.force)
            if write.interim:
                raise _Again
        if taking_over:
            result = self._take_over(item, draft, result if marked else preview)
        return self._settle(item, action, result)

    def _surely_unchanged(self, item: Item, draft: Draft, live: Object) -> bool:
        if not draft.whole:
            return not self._options.replace and compare.surely_patched(draft.body, live)
        ours = ownership.applied_by(live, draft.manager)
        return (
            ours is not None
            and ours.api_version == item.api_version
            and compare.surely_applied(draft.body, live, ours.tree, is_builtin(item.ref))
            and not takeover.predecessors(live, draft.manager, draft.is_shared)
        )

    def _preview(self, item: Item, draft: Draft, live: Object) -> tuple[Write, Object]:
        write = self._sender.first_choice(item, draft)
        write, preview = self._sender.send_adapting(item, write, live, dry=True)
        moved = dig(preview, "metadata", "resourceVersion") != dig(live, "metadata", "resourceVersion")
        if moved and self._differ(item, live, preview, with_marks=True):
            raise _Again
        if write.form == STRATEGIC and (path := patched_lists.lacking(write.body, preview)):
            text = f"{item.ref} was not written: a patch would merge entries of {paths.render(path)} into one."
            raise Refused(Cause(Reason.REFUSED, text, "Join those entries, or set merge_type: [merge].", fatal=True))
        return write, preview

    def _differ(self, item: Item, live: Object, preview: Object, with_marks: bool = False) -> bool:
        with_status = "status" in item.document.body
        before = compare.content(live, with_status, with_marks)
        after = compare.content(preview, with_status, with_marks)
        return not same(before, after)

    def _take_over(self, item: Item, draft: Draft, applied: Object) -> Object:
        """`applied` may be a dry run: then this one write records our fields too."""
        version = applied["metadata"]["resourceVersion"]
        defaults: Object = {}
        with contextlib.suppress(ApiError):  # refused for kinds that are immutable, from which nothing can be dropped
            defaults = self._sender.send(item, Write(REPLACE, draft.body, draft.manager, version=version), True)
        entries = takeover.managed_fields_after(applied, draft.manager, defaults)
        result = self._sender.set_holders(item, entries, draft.manager, version)
        if item.before and item.ref not in self._replacements:
            earlier = takeover.predecessors(applied, draft.manager, draft.is_shared)
            item.note = f"taken over from {some(dict.fromkeys(earlier))}"
        return result

    def _recreate(self, item: Item, live: Object, why: str) -> None:
        draft = self._sharing.draft(item, live)
        self._recreation.require_allowed(item, live, draft, why)
        decision = conflicts.foresee(item, draft, live, self._options)
        draft.leave_all(decision.keep)
        conflicts.require_right_to_delete(item, draft, live, self._options)
        replacement = replacement_for(draft, live)
        self._recreation.require_creatable(item, live, replacement)
        item.note, item.left, item.taken = f"recreated, as {why}", draft.left, decision.take
        item.is_recreated = True
        if _is_running(item, live) and not has_failed(item, live):
            item.warn("its earlier run had not ended, and recreating it stops that.")
        if self._options.check_mode:
            return self._settle(item, Action.UPDATED, self._recreation.preview(item, live, replacement.body))
        as_read = ("uid", "resourceVersion") if replacement.holders or draft.pinned else ("uid",)
        # In the foreground a Job stays until its Pods have stopped, so that two runs of a migration never overlap.
        policy = "Foreground" if _is_running(item, live) else "Background"
        options = {"propagationPolicy": policy, "preconditions": {key: live["metadata"][key] for key in as_read}}
        self._replacements[item.ref], item.attempted = replacement, Action.UPDATED
        try:
            self._client.request("DELETE", item.path, options)
        except ApiError as error:
            if error.webhook or not error.transient:  # it was surely not carried out
                item.attempted = None
            raise
        item.written = live
        raise _Again

    def _settle(self, item: Item, action: Action, obj: Object) -> None:
        item.action, item.attempted = item.attempted or action, None
        item.live = obj
        item.written, item.written_at = (obj, self._client.now()) if item.changed else (None, 0.0)


def has_failed(item: Item, live: Object) -> bool:
    """A run is red from FailureTarget on, and the next may start before the Job's last Pod has stopped."""
    return item.ref.type == JOB and any(is_true(condition(live, name)) for name in ("Failed", "FailureTarget"))


def _is_running(item: Item, live: Object) -> bool:
    return item.ref.type == JOB and any(dig(live, "status", pods) for pods in ("active", "terminating"))


def _still_going(item: Item, live: Object) -> Cause:
    finalizers = live["metadata"].get("finalizers") or ["its contents or containers"]
    if item.ref.type == JOB and finalizers == [FOREGROUND]:
        text = f"{item.ref} is deleted, and is created again once the Pods of its earlier run have stopped."
        return Cause(Reason.SLOW, text, "Run again once they have.", vague=True)
    return Cause(
        Reason.FINALIZER,
        f"{item.ref} is being deleted, and is held by {some(finalizers)}; it is created again once gone.",
        "Wait until it is gone, or find out why its controller does not release it.",
    )


def _holds_other_fields(draft: Draft, live: Object, preview: Object) -> bool:
    """Whether the apply would change which fields we hold. If we skipped it, a field dropped later would stay."""
    differing = _applied_fields(live, draft.manager) ^ _applied_fields(preview, draft.manager)
    return any(not draft.is_shared(path) and paths.get(preview, path) not in ({}, paths.MISSING) for path in differing)


def _applied_fields(obj: Object, name: str) -> set[paths.Path]:
    manager = ownership.applied_by(obj, name)
    return set(ownership.fields(manager.tree)) if manager else set()
