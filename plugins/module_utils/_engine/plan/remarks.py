"""What a user should know about an object that exists, though it does not stop the write."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base import marks, paths
from ..._base.objects import Object, dig
from ..._base.words import some
from ..._kube import managed_fields
from ..model import Desired
from . import holders, takeover
from .draft import Draft


def warnings_on(draft: Draft, live: Object, result: Object) -> Iterator[str]:
    """`result` is the object as the write leaves it."""
    ref, document = draft.desired.ref, draft.desired.document
    if draft.desired.earlier is not None:
        return
    yield from _of_apply_set(draft, live, result)
    if draft.desired.policy.spares_manifests and not document.whole:
        yield (
            "it was sent as a patch, since as a whole it would erase what a manifest has declared. Drop apply: true. "
            "If it is to be all of the object, give it as a file or as YAML text."
        )
    if document.whole and (gone := takeover.left_behind(document.body, result, draft.desired.policy.own_managers)):
        # kubectl would remove a key from stringData, which is not stored.
        how = "patch it to null" if ref.type == "Secret" else "run kubectl apply once with this manifest"
        yield (
            f"{some(map(paths.render, gone), 6)} is still there, though only its last-applied annotation lists it. "
            f"Declare it to keep it. To remove it, {how}."
        )
    stale = [key for key, value in document.preconditions.items() if str(value) != live["metadata"].get(key)]
    if stale and document.is_inline and result is not live:
        yield (
            f"its {' and '.join(stale)} in the definition is out of date, and it was written all the same, where "
            "kubernetes.core fails. For a write that must not overtake another, keep kubernetes.core.k8s."
        )


def what_stays(desired: Desired, live: Object) -> str:
    """Of a manifest that has been emptied of all but its metadata."""
    if desired.document.whole or desired.document.is_inline or len(desired.body) > 3:
        return ""
    staying = []
    for manager in managed_fields.managers(live):
        for path in managed_fields.fields(manager.tree) if manager.name in desired.policy.own_managers else ():
            is_automatic = marks.is_ours(str(path[-1])) or path[-1] == "kubernetes.io/metadata.name"
            if not is_automatic and paths.get(desired.body, path) is paths.MISSING:
                staying.append(paths.render(path))
    if not staying:
        return ""
    return f"it has only metadata, so it is a patch, and {some(staying)} stay; apply: true makes it whole"


def _of_apply_set(draft: Draft, live: Object, result: Object) -> Iterator[str]:
    before, after = dig(live, *holders.SET_LABEL), dig(result, *holders.SET_LABEL)
    name = str(before).rpartition("-")[0]
    policy = draft.desired.policy
    if before and before != after and policy.heir_of and (before in policy.heir_of or "." not in name):
        return  # from another part of the stack, or from a plain set, which the stack then looks after
    if before and before != after:
        yield f"it has left the apply set {name}, which will no longer prune it."
    elif before and not dig(draft.body, *holders.SET_LABEL) and _has_moved_here(draft, live):
        yield (
            f"it belongs to the apply set {name}, which prunes it once that no longer has it. "
            f"If it has moved to this task, release it with `{holders.command_to_leave_set(draft.desired.ref)}`."
        )


def _has_moved_here(draft: Draft, live: Object) -> bool:
    """Whether the task declares all that the set did, and leaves no trace by which the set would know."""
    if content := holders.content_held_by(managed_fields.holders(live, holders.SET_LABEL)):
        return not draft.applies and all(paths.get(draft.body, path) is not paths.MISSING for path in content)
    return draft.applies or set(draft.body["metadata"]) <= {"name", "namespace"}
