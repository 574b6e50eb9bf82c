"""Decides who gets a declared field that another manager holds."""

from __future__ import annotations

from typing import NamedTuple

from ..._base import marks, paths
from ..._base.objects import Object
from ..._base.words import some
from ..model import Cause, Field, Item
from ..options import WriteOptions
from ..plan import ownership
from ..plan.ownership import Claim
from .draft import Draft
from .refusals import Refused


class Decision(NamedTuple):
    force: bool
    keep: list[Field]
    take: list[Field]


def decide(item: Item, draft: Draft, live: Object, preview: Object, options: WriteOptions) -> Decision:
    """`preview` is a forced dry run. Unlike the text of a 409, it says exactly which fields change hands."""
    claims = ownership.lost(live, preview)
    if draft.whole and (ours := ownership.applied_by(preview, draft.manager)):
        # Fields that go because we dropped the entry around them are no conflict.
        held = set(ownership.fields(ours.tree))
        claims = [c for c in claims if c.path in held or c.manager.api_version != ours.api_version]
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
    return Decision(bool(claims) or not ownership.managers(live), keep, take)


def preserve_rule(item: Item, path: paths.Path) -> str:
    return f"preserve: [{{kind: {item.ref.kind}, path: '{paths.render(path)}'}}]"


def _policy(claim: Claim, draft: Draft, options: WriteOptions) -> str:
    manager, path = claim.manager, claim.path
    if (
        manager.name in (options.manager, options.patch_manager)
        or marks.is_ours(str(path[-1]))
        or draft.is_shared(path)
    ):
        return "quietly"
    if any(paths.within(path, pattern) for pattern in draft.preserved):
        return "keep"
    if options.on_conflict != "auto":
        return options.on_conflict
    return "fail" if manager.applies and not manager.is_kubectl else "take"


def _conflict(item: Item, claims: list[Claim]) -> Cause:
    by_manager: dict[str, list[str]] = {}
    for claim in claims:
        by_manager.setdefault(claim.manager.name, []).append(paths.render(claim.path))
    held = "; ".join(f"{name} manages {some(fields)}" for name, fields in by_manager.items())
    return Cause(
        f"{item.ref} was not written: {held}, and the definition gives another value.",
        "Change it where that manager gets it from, or set on_conflict to take or keep, "
        f"or leave this one field to it with {preserve_rule(item, claims[0].path)}.",
        fatal=True,
    )
