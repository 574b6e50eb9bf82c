"""A task's options as the engine takes them. They are checked against each other before anything is read or sent."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import Any

from .._base import paths
from .._base.errors import ConvoyError, refuse_empty
from .._base.invocation import HIDE_VALUES, Invocation
from .._base.label_selectors import Selector
from .._base.objects import Object, Ref, dig
from .._engine import (
    Context,
    Form,
    Input,
    Manifests,
    OptionNames,
    Options,
    Origin,
    Policy,
    Rehearse,
    Restarts,
    UnknownFields,
    Waves,
)
from .._kube.kinds import CRDS

Params = Mapping[str, Any]
MAX_CONCURRENCY = 256
_IDENTITY = {"apiVersion", "kind", "metadata"}
_ANY_CRD = Ref(CRDS.group, CRDS.kind, "", "")
# Left unset, each of these options does what is safe, which lies between its false and its true.
RESTARTS = {False: Restarts.NEVER, None: Restarts.READ_ONCE, True: Restarts.OWN_VOLUMES}
_REHEARSE = {False: Rehearse.NO, None: Rehearse.UPDATES, True: Rehearse.ALWAYS}
WAVES = {False: Waves.NONE, None: Waves.OF_ARGO, True: Waves.WITH_WEIGHTS}


def context_of(call: Invocation) -> Context:
    hides_values = bool(call.env.get(HIDE_VALUES))
    return Context(call.params, call.env, call.check_mode, call.diff, call.progress, call.vaulted, hides_values)


def options_of(params: Params) -> Options:
    refuse_empty("namespace", params.get("namespace"), "the context's")
    timeout, concurrency, give_up_after = params["wait_timeout"], params["concurrency"], params.get("give_up_after")
    _refuse(timeout is None or timeout < 0, "wait_timeout is not a number of seconds. Give 0 or more.")
    _refuse(
        not 1 <= (concurrency or 0) <= MAX_CONCURRENCY, f"concurrency is out of range. Give 1 to {MAX_CONCURRENCY}."
    )
    keep_going = bool(params.get("continue_on_error"))
    _refuse(
        params.get("rollback") and keep_going,
        "rollback undoes a task that fails, and with continue_on_error none does. Drop one.",
    )
    return Options(
        timeout=timeout,
        concurrency=concurrency,
        wait=params.get("wait") is not False,
        wait_rules=params.get("wait_rules") or (),
        wait_condition=params.get("wait_condition"),
        fail_fast=params.get("fail_fast") is not False and not keep_going,
        keep_going=keep_going,
        give_up_after=seconds_to_give_up("give_up_after", give_up_after),
        rehearse=_REHEARSE[params.get("rehearse")],
        validate=bool(dig(params.get("validate"), "fail_on_error")),
        rollback=bool(params.get("rollback")),
        rollback_despite=tuple(params.get("rollback_despite") or ()),
        names=OptionNames(rollback_despite="rollback_despite" if "rollback_despite" in params else ""),
        prune_kinds=tuple(params.get("prune_kinds") or ()),
        hidden_fields=tuple(map(paths.parse, params.get("hidden_fields") or ())),
        reveal_secrets=bool(params.get("reveal_secrets")),
    )


def seconds_to_give_up(name: str, seconds: int | None) -> int:
    _refuse(seconds is not None and seconds < 1, f"{name} is less than a second. Give 1 or more, or leave it out.")
    return seconds or 0


def input_of(params: Params) -> Input:
    given = [name for name in ("resource_definition", "src", "template") if params.get(name) is not None]
    _refuse(len(given) > 1, f"{' and '.join(given)} cannot be used together. Give one of them.")
    _refuse(given == ["template"], "template is rendered by this module's action plugin. Call it from a task.")
    _refuse(
        params.get("name") and params.get("generate_name"), "name and generate_name cannot be used together. Give one."
    )
    definition = params.get("resource_definition")
    if definition == "" and params.get("kind") and params.get("name"):
        definition = None
    return Input(
        definition=definition,
        src=params.get("src"),
        namespace=params.get("namespace") or "",
        api_version=params.get("api_version") or "v1",
        kind=params.get("kind") or "",
        name=params.get("name") or "",
        generate_name=params.get("generate_name") or "",
        selector=Selector(params.get("label_selectors") or ()),
        is_whole=functools.partial(_is_whole, params),
        append_hash=bool(params.get("append_hash")),
        patches=params.get("patches") or (),
    )


def manifests_of(params: Params) -> Manifests:
    given = input_of(params)
    _check_combinations(params)
    return Manifests(
        given,
        policy_of(params),
        apply_set=params.get("apply_set") or "",
        prune=bool(params.get("prune")),
        waves=WAVES[params.get("sync_waves")],
        selects=_selects(params, given),
        delete_options=_without_unset(params.get("delete_options") or {}),
    )


def policy_of(params: Params) -> Policy:
    manager = dig(params.get("server_side_apply"), "field_manager") or params["field_manager"] or ""
    _refuse(
        not (0 < len(manager) <= 120 and manager.isprintable()), "field_manager needs 1 to 120 printable characters."
    )
    for rule in params.get("preserve") or ():
        paths.parse(rule["path"])
    return Policy(
        manager=manager,
        on_conflict=_conflict_policy(params),
        preserve=params.get("preserve") or (),
        creates=params["state"] != "patched",
        replaces=bool(params.get("force") and not params.get("apply")),
        patch_forms=tuple(map(Form, params.get("merge_type") or ())) or Policy().patch_forms,
        unknown_fields=_unknown_fields_policy(params.get("validate")),
        spares_manifests=bool(params.get("apply") and not params.get("apply_set")),
        recreate=bool(params.get("recreate")),
        recreate_kinds=tuple(params.get("recreate_kinds") or ()),
        restarts=RESTARTS[params.get("restart_on_change")],
        drops_fields=any(map(_ANY_CRD.is_a, params.get("prune_kinds") or ())),
    )


def _is_whole(params: Params, body: Object, origin: Origin) -> bool:
    """As in kubernetes.core, an inline definition is a patch. So is a document that has only metadata."""
    if params.get("apply") is not None:
        return bool(params["apply"])
    if params.get("state") == "patched" or params.get("merge_type"):
        return False
    return bool(params.get("apply_set") or (origin.line and set(body) != _IDENTITY))


def _selects(params: Params, given: Input) -> bool:
    """Whether documents without a name stand for all their matches. An empty value is a variable that was not set."""
    if params["state"] != "absent" or not (given.selector or (params.get("delete_all") and not given.has_documents)):
        return False
    if params.get("name") == "":
        raise ConvoyError(
            "name is empty, which would select every match for deletion.", "Give a name, or leave the option out."
        )
    if not all(text.strip() for text in params.get("label_selectors") or ()):
        raise ConvoyError(
            "label_selectors has an empty entry, which would select more for deletion.", "Fill it in, or leave it out."
        )
    return True


def _refuse(wrong: object, message: str) -> None:
    if wrong:
        raise ConvoyError(message)


def _check_combinations(params: Params) -> None:
    name = params.get("apply_set")
    _refuse(
        params.get("merge_type") and params.get("apply"), "merge_type is for patches and apply: true is not. Give one."
    )
    _refuse(params.get("prune") and not name, "prune needs apply_set, which names what may be pruned. Add it.")
    if not name:
        return
    _refuse(
        params.get("label_selectors"),
        "apply_set cannot be used with label_selectors: what the selectors leave out would look removed. Drop one.",
    )
    _refuse(
        params["state"] == "patched",
        "apply_set cannot be used with state: patched, as a set owns its objects. Drop one.",
    )
    _refuse(
        not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,48}[a-z0-9])?", name),
        f"apply_set '{name}' is not a valid name. Use up to 50 lower-case letters, digits and inner hyphens.",
    )


def _conflict_policy(params: Params) -> str:
    forced = params.get("force_conflicts")
    if forced is None:
        forced = dig(params.get("server_side_apply"), "force_conflicts")
    chosen: str = params["on_conflict"] or "auto"
    if forced is None:
        return chosen
    implied = "take" if forced else "fail"
    _refuse(
        chosen not in ("auto", implied),
        f"force_conflicts means on_conflict: {implied}, not {chosen}. Give one of them.",
    )
    return implied


def _unknown_fields_policy(validate: Object | None) -> UnknownFields:
    is_strict = not validate or (validate["fail_on_error"] and validate["strict"])
    return UnknownFields.REFUSE if is_strict else UnknownFields.DROP


def _without_unset(options: Object) -> Object:
    """Ansible fills in None for each suboption that was left out."""
    given = {}
    for name, value in options.items():
        if value is not None:
            given[name] = _without_unset(value) if isinstance(value, dict) else value
    return given
