"""Decides who gets a declared field that another manager holds."""

from __future__ import annotations

from typing import NamedTuple

from ..._base import marks, paths
from ..._base.objects import Object
from ..._base.reasons import Reason
from ..._base.words import some
from ..model import Cause, Field, Item
from ..options import WriteOptions
from ..plan import ownership
from ..plan.compare import is_stored_as
from ..plan.ownership import Claim
from ..send.draft import Draft
from ..send.refusals import Refused


class Decision(NamedTuple):
    force: bool
    keep: list[Field]
    take: list[Field]


def decide(item: Item, draft: Draft, live: Object, preview: Object, options: WriteOptions) -> Decision:
    """`preview` is a forced dry run. Unlike the text of a 409, it says exactly which fields change hands."""
    lost = ownership.lost(live, preview)
    claims = contested(live, preview, draft.manager) if draft.whole else lost
    decision = _decide(item, draft, [claim for claim in claims if not _is_filled(claim, live, preview)], options)
    # The server also sees a conflict where no value changes hands: in an empty map, and in the mark.
    managers = ownership.managers(live)
    return decision._replace(
        force=bool(lost) or not managers or any(m.is_marked and m.name != draft.manager for m in managers)
    )


def foresee(item: Item, draft: Draft, live: Object, options: WriteOptions) -> Decision:
    """For a write of which there is no dry run, since the server refuses it."""
    return _decide(item, draft, contradicted(draft.body, live), options)


def contradicted(body: Object, live: Object) -> list[Claim]:
    """The fields that someone holds with another value than the body's, as far as can be told without the server."""
    claims = []
    for claim in _held_by_anyone(live):
        declared, current = paths.get(body, claim.path), paths.get(live, claim.path)
        if paths.MISSING in (declared, current) or is_stored_as(str(claim.path[-1]), declared, current):
            continue
        if not (isinstance(current, dict) and ownership.is_granular(live, claim.path)):
            claims.append(claim)
    return claims


def require_right_to_delete(item: Item, draft: Draft, live: Object, options: WriteOptions) -> None:
    """An object that another tool applies is that tool's too, even where the two agree."""
    claims = [
        claim
        for claim in _held_by_anyone(live)
        if claim.path[0] != "metadata" and policy_for(claim.manager, "auto") == _policy(claim, draft, options) == "fail"
    ]
    if claims:
        step = "Change it where that manager gets it from, or set on_conflict to take."
        raise Refused(
            Cause(
                Reason.CONFLICT, f"{item.ref} was not recreated: {who_manages(claims)}.", step, fatal=True, status=409
            )
        )


def _held_by_anyone(live: Object) -> list[Claim]:
    managers = (manager for manager in ownership.managers(live) if manager.subresource != "status")
    return [Claim(path, manager) for manager in managers for path in ownership.fields(manager.tree)]


def _is_filled(claim: Claim, live: Object, preview: Object) -> bool:
    """Whoever declared an empty map loses nothing when it gets keys."""
    return paths.get(live, claim.path) in (paths.MISSING, {}) and ownership.is_granular(preview, claim.path)


def _decide(item: Item, draft: Draft, claims: list[Claim], options: WriteOptions) -> Decision:
    keep, take, refuse = [], [], []
    for claim in claims:
        policy = _policy(claim, draft, options)
        if policy == "fail":
            refuse.append(claim)
        elif policy == "keep":
            keep.append(Field(claim.path, claim.manager.name))
        elif policy == "take":
            take.append(Field(claim.path, claim.manager.name))
    if refuse:
        raise Refused(_conflict(item, refuse))
    return Decision(bool(claims), keep, take)


def contested(live: Object, preview: Object, manager: str) -> list[Claim]:
    """The fields that a whole apply takes from others. Those that go with an entry that it drops are no conflict."""
    claims = ownership.lost(live, preview)
    if ours := ownership.applied_by(preview, manager):
        held = set(ownership.fields(ours.tree))
        claims = [c for c in claims if c.path in held or c.manager.api_version != ours.api_version]
    return claims


def policy_for(manager: ownership.Manager, on_conflict: str) -> str:
    """What `on_conflict` means for a field of this manager: take, keep or fail."""
    if on_conflict != "auto":
        return on_conflict
    return "fail" if manager.applies and not manager.is_kubectl else "take"


def who_manages(claims: list[Claim]) -> str:
    by_manager: dict[str, list[str]] = {}
    for claim in claims:
        by_manager.setdefault(claim.manager.name, []).append(paths.render(claim.path))
    return "; ".join(f"{name} manages {some(fields)}" for name, fields in by_manager.items())


def preserve_rule(item: Item, path: paths.Path) -> str:
    return f"preserve: [{{kind: {item.ref.kind}, path: '{paths.render(path)}'}}]"


def _policy(claim: Claim, draft: Draft, options: WriteOptions) -> str:
    manager, path = claim.manager, claim.path
    if manager.name in options.own_managers or marks.is_ours(str(path[-1])) or draft.is_shared(path):
        return "quietly"
    if any(paths.within(path, pattern) for pattern in draft.preserved):
        return "keep"
    return policy_for(manager, options.on_conflict)


def _conflict(item: Item, claims: list[Claim]) -> Cause:
    return Cause(
        Reason.CONFLICT,
        f"{item.ref} was not written: {who_manages(claims)}, and the definition gives another value.",
        "Change it where that manager gets it from, or set on_conflict to take or keep, "
        f"or leave this one field to it with {preserve_rule(item, claims[0].path)}.",
        fatal=True,
        status=409,
    )
