"""Brings one object to what its document declares, writing only if something differs."""

from __future__ import annotations

import contextlib
import random

from ..._base import marks, paths
from ..._base.objects import Object, condition, dig, is_true, same
from ..._base.words import some
from ..._cluster.client import Client
from ..._cluster.errors import ApiError, Unreachable
from ..kinds import JOB, is_builtin
from ..model import Action, Cause, Item
from ..options import WriteOptions
from ..plan import compare, ownership
from . import conflicts, takeover
from .draft import Draft
from .recreation import Recreation
from .refusals import Later, Refused, immutable_fields
from .requests import APPLY, REPLACE, Sender, Write
from .sharing import Sharing

_RACES = 8  # fresh starts for one object, while others write between our read and our write


class _Again(Exception):
    """What we read is out of date."""


class Writer:
    def __init__(self, client: Client, options: WriteOptions, sharing: Sharing) -> None:
        self._client, self._options, self._sharing = client, options, sharing
        self._sender = Sender(client, options)
        self._recreation = Recreation(client, options, self._sender)

    def write(self, item: Item, live: Object | None) -> None:
        """Settles the item, or raises."""
        for race in range(_RACES):
            try:
                return self._write(item, live)
            except ApiError as error:
                if not (error.status == 409 or (error.status == 404 and live)) or race == _RACES - 1:
                    if (error.webhook or not error.transient) and item.written is None:
                        item.attempted = None
                    raise
            except _Again:
                pass
            self._client.deadline.sleep(random.uniform(0, 0.02 * race))
            live = self._client.find(item.path) if item.ref.name else None
        step = "Find out what keeps writing it with k8s_batch_wait."
        raise Later(Cause(f"{item.ref} changes faster than it can be read and written.", step))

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
            if error.status in (400, 422) and error.reason in ("BadRequest", "Invalid") and "denied" not in str(error):
                raise

    def _write(self, item: Item, live: Object | None) -> None:
        item.live = live
        if item.attempted is None:
            item.before = live
        if live is None:
            return self._create(item)
        if live["metadata"].get("deletionTimestamp") and not self._edits_finalizers(item):
            held = some(live["metadata"].get("finalizers") or ["its contents or containers"])
            step = "Wait until it is gone, or find out why its controller does not release it."
            raise Later(
                Cause(f"{item.ref} is being deleted, and is held by {held}; it is created again once gone.", step)
            )
        if (
            self._options.recreate
            and item.ref.type == JOB
            and is_true(condition(live, "Failed"))
            and not item.attempted
        ):
            return self._recreate(item, live, "it had failed")
        try:
            return self._update(item, live)
        except ApiError as error:
            if not (fields := immutable_fields(error)):
                raise
            return self._recreate(item, live, f"{some(fields)} cannot be changed in place")

    def _edits_finalizers(self, item: Item) -> bool:
        return self._options.state == "patched" or (
            not item.document.whole and "finalizers" in item.document.body["metadata"]
        )

    def _create(self, item: Item) -> None:
        if self.skips(item, None):
            return
        write = self._sender.first_choice(item, self._sharing.draft(item, None))
        item.attempted = item.attempted or Action.CREATED
        try:
            _write, created = self._sender.send_adapting(item, write, None, dry=False)
        except Unreachable as error:
            if item.ref.name or self._options.check_mode:
                raise
            text = f"The {item.ref.kind} of {item.document.origin} may have been created, but no reply came. {error}"
            raise Refused(
                Cause(text, "Look for it before you run again: each try makes a new one.", fatal=True)
            ) from None
        item.ref = item.ref._replace(name=created["metadata"].get("name", ""))
        self._settle(item, Action.CREATED, created)

    def _update(self, item: Item, live: Object) -> None:
        draft = self._sharing.draft(item, live)
        item.left = draft.left
        item.note = item.note or _what_a_bare_manifest_leaves(item, live, self._options)
        if self._surely_unchanged(item, draft, live):
            return self._settle(item, Action.UNCHANGED, live)
        write, preview = self._preview(item, draft, live)
        decision = conflicts.decide(item, draft, live, preview, self._options)
        if decision.keep:
            for path, manager in dict(decision.keep).items():
                draft.leave(path, manager)
            write, preview = self._preview(item, draft, live)
        changed = self._differ(item, live, preview)
        action = Action.UPDATED if changed else Action.UNCHANGED
        item.taken += [field for field in decision.take if field not in item.taken]
        if self._options.check_mode:
            return self._settle(item, action, preview if changed else live)
        marked = self._differ(item, live, preview, with_marks=True)
        taking_over = write.form == APPLY and takeover.predecessors(preview, draft.manager, draft.is_shared)
        result = live
        if marked or (write.form == APPLY and not taking_over and _holds_other_fields(draft, live, preview)):
            _warn_of_other_set(item, live, preview)
            item.attempted = item.attempted or (action if changed else None)
            result = item.written = self._sender.send(item, write, False, decision.force, _version(draft, write))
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
        write, preview = self._sender.send_adapting(item, write, live, dry=True, version=_version(draft, write))
        moved = dig(preview, "metadata", "resourceVersion") != dig(live, "metadata", "resourceVersion")
        if moved and self._differ(item, live, preview, with_marks=True):
            raise _Again
        return write, preview

    def _differ(self, item: Item, live: Object, preview: Object, with_marks: bool = False) -> bool:
        with_status = "status" in item.document.body
        return not same(*(compare.content(obj, with_status, with_marks) for obj in (live, preview)))

    def _take_over(self, item: Item, draft: Draft, applied: Object) -> Object:
        """`applied` may be a dry run: then this one write records our fields too."""
        version = applied["metadata"]["resourceVersion"]
        defaults: Object = {}
        with contextlib.suppress(ApiError):  # refused for kinds that are immutable, from which nothing can be dropped
            defaults = self._sender.send(item, Write(REPLACE, draft.body, draft.manager), True, version=version)
        entries = takeover.managed_fields_after(applied, draft.manager, defaults)
        patch = {"metadata": {"resourceVersion": version, "managedFields": entries}}
        query = {"fieldManager": draft.manager}
        result = self._client.request("PATCH", item.path, patch, query, "application/merge-patch+json").body
        item.note = (
            f"taken over from {some(dict.fromkeys(takeover.predecessors(applied, draft.manager, draft.is_shared)))}"
        )
        return result

    def _recreate(self, item: Item, live: Object, why: str) -> None:
        draft = self._sharing.draft(item, None)
        self._recreation.require_safe(item, live, draft, why)
        item.note = f"recreated, as {why}"
        if self._options.check_mode:
            return self._settle(item, Action.UPDATED, draft.body)
        item.attempted, item.written = Action.UPDATED, live
        options = {"propagationPolicy": "Background", "preconditions": {"uid": live["metadata"]["uid"]}}
        self._client.request("DELETE", item.path, options)
        raise _Again

    def _settle(self, item: Item, action: Action, obj: Object) -> None:
        item.action, item.attempted, item.causes = item.attempted or action, None, []
        item.live = obj
        item.written, item.written_at = (obj, self._client.now()) if item.changed else (None, 0.0)


def _what_a_bare_manifest_leaves(item: Item, live: Object, options: WriteOptions) -> str:
    body = item.document.body
    if item.document.whole or not item.document.origin.line or len(body) > 3:
        return ""
    ours = (m for m in ownership.managers(live) if m.name in (options.manager, options.patch_manager))
    held = (path for manager in ours for path in ownership.fields(manager.tree) if not marks.is_ours(str(path[-1])))
    staying = [
        paths.render(path)
        for path in held
        if paths.get(body, path) is paths.MISSING and path[-1] != "kubernetes.io/metadata.name"
    ]
    return (
        f"it has only metadata, so it is a patch, and {some(staying)} stay; apply: true makes it whole"
        if staying
        else ""
    )


def _version(draft: Draft, write: Write) -> str:
    return str(dig(draft.live, "metadata", "resourceVersion") or "") if draft.pinned or write.form == REPLACE else ""


def _holds_other_fields(draft: Draft, live: Object, preview: Object) -> bool:
    """Whether the apply would change which fields we hold. If we skipped it, a field dropped later would stay."""
    before, after = (ownership.applied_by(obj, draft.manager) for obj in (live, preview))
    held, wanted = (set(ownership.fields(manager.tree)) if manager else set() for manager in (before, after))
    return any(
        not draft.is_shared(path) and paths.get(preview, path) not in ({}, paths.MISSING) for path in held ^ wanted
    )


def _warn_of_other_set(item: Item, live: Object, preview: Object) -> None:
    before, after = (dig(obj, "metadata", "labels", marks.SET_LABEL) for obj in (live, preview))
    if before and before != after:
        item.warn(f"it has left the apply set {before.rpartition('-')[0]}, which will no longer prune it.")
