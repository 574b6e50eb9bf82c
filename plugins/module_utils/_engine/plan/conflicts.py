"""Decides who gets a declared field that another manager holds."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from ..._base import marks, paths
from ..._base.objects import Object, Ref
from ..._base.reasons import Reason
from ..._kube import managed_fields
from ..._kube.managed_fields import Claim, Manager
from ..model import Cause, Desired, Field, by_manager
from .draft import Draft
from .refusals import Refusal
from .unchanged import contradicted, held_by_anyone


class Decision(NamedTuple):
    force: bool
    keep: list[Field]
    take: list[Field]


def decide(draft: Draft, live: Object, preview: Object, is_an_apply: bool) -> Decision:
    """`preview` is a forced dry run. Unlike the text of a 409, it says exactly which fields change hands."""
    claims = lost = managed_fields.lost(live, preview)
    # The fields that go with an entry which a whole document drops are no conflict.
    if is_an_apply and (ours := managed_fields.applied_by(preview, draft.manager)):
        held = set(managed_fields.fields(ours.tree))
        claims = [claim for claim in lost if claim.path in held or claim.manager.api_version != ours.api_version]
    elif draft.desired.document.whole and not draft.desired.policy.replaces:
        claims = [claim for claim in lost if paths.get(draft.body, claim.path) is not paths.MISSING]
    decision = _decide(draft, [claim for claim in claims if not _is_filled(claim, live, preview)])
    # The server also sees a conflict where no value changes hands, as in an empty map.
    is_contested = any(not (claim.manager.applies and claim.manager.name == draft.manager) for claim in lost)
    return decision._replace(force=is_contested or not managed_fields.managers(live))


def foresee(draft: Draft, live: Object) -> Decision:
    """For a write of which there is no dry run, since the server refuses it."""
    return _decide(draft, contradicted(draft.body, live))


def require_right_to_delete(draft: Draft, live: Object) -> None:
    """An object that another tool applies is that tool's too, even where the two agree."""
    claims = [
        claim
        for claim in held_by_anyone(live)
        if claim.path[0] != "metadata" and _is_a_deployer(claim.manager) and _policy(claim, draft) == "fail"
    ]
    if claims:
        text = f"{draft.desired.ref} was not recreated: {_who_manages(claims)}."
        step = "Change it where that manager gets it from, or set on_conflict to take."
        raise Refusal(Cause(Reason.CONFLICT, text, step, fatal=True, status=409))


def _is_filled(claim: Claim, live: Object, preview: Object) -> bool:
    """Whoever declared an empty map loses nothing when it gets keys."""
    return paths.get(live, claim.path) in (paths.MISSING, {}) and managed_fields.is_granular(preview, claim.path)


def _decide(draft: Draft, claims: list[Claim]) -> Decision:
    by_policy: dict[str, list[Claim]] = defaultdict(list)
    for claim in claims:
        by_policy[_policy(claim, draft)].append(claim)
    if by_policy["fail"]:
        raise Refusal(_conflict(draft.desired, by_policy["fail"]))
    keep, take = ([Field(path, manager.name) for path, manager in by_policy[name]] for name in ("keep", "take"))
    return Decision(bool(claims), keep, take)


def _policy(claim: Claim, draft: Draft) -> str:
    (path, manager), policy = claim, draft.desired.policy
    if (
        manager.name in (*policy.own_managers, *draft.succeeded)
        or marks.is_ours(str(path[-1]))
        or draft.is_shared(path)
    ):
        return "quietly"
    if draft.is_preserved(path):
        return "keep"
    if policy.on_conflict != "auto":
        return policy.on_conflict
    return "fail" if _is_a_deployer(manager) else "take"


def _is_a_deployer(manager: Manager) -> bool:
    """It would put its own value back."""
    return manager.applies and not manager.is_kubectl


def _who_manages(claims: list[Claim]) -> str:
    return by_manager((Field(path, manager.name) for path, manager in claims), "{manager} manages {fields}")


def preserve_rule(ref: Ref, path: paths.Path) -> str:
    return f"preserve: [{{kind: {ref.kind}, path: '{paths.render(path)}'}}]"


def _conflict(desired: Desired, claims: list[Claim]) -> Cause:
    source, step = (
        "and the definition gives another value",
        (
            "Change it where that manager gets it from, or set on_conflict to take or keep, "
            f"or leave this one field to it with {preserve_rule(desired.ref, claims[0].path)}."
        ),
    )
    if desired.earlier is not None:
        source, step = (
            "and the chart gives another value",
            (
                "Make the two agree: change the release's values, or the field where that manager gets it from "
                "(kubectl edit, if it is gone). A task of helm_batch or stack can also set on_conflict: take."
            ),
        )
    text = f"{desired.ref} was not written: {_who_manages(claims)}, {source}."
    return Cause(Reason.CONFLICT, text, step, fatal=True, status=409)
