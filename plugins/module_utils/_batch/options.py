"""A task's options, typed, and checked against each other before anything is read or sent."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._base import paths
from .._base.errors import ConvoyError
from .._base.invocation import HIDE_VALUES, Invocation
from .._base.label_selectors import Selector
from .._base.objects import Object, Ref, dig

Params = Mapping[str, Any]
MAX_CONCURRENCY = 256
_MERGE_TYPES = ("strategic-merge", "merge")


@dataclass(frozen=True)
class InputOptions:
    definition: Any
    src: Any
    api_version: str
    kind: str
    name: str
    namespace: str
    generate_name: str
    selector: Selector
    whole: bool | None  # None: by the form of the input
    by_apply: bool
    append_hash: bool
    patches: list[Object]

    @property
    def has_documents(self) -> bool:
        return self.definition is not None or self.src is not None

    @classmethod
    def of(cls, params: Params) -> InputOptions:
        given = [name for name in ("resource_definition", "src", "template") if params.get(name) is not None]
        _refuse(len(given) > 1, f"{' and '.join(given)} cannot be used together. Give one of them.")
        _refuse(given == ["template"], "template is rendered by this module's action plugin. Call it from a task.")
        _refuse(
            params.get("name") and params.get("generate_name"),
            "name and generate_name cannot be used together. Give one.",
        )
        whole = params.get("apply")
        if whole is None and (params.get("state") == "patched" or params.get("merge_type")):
            whole = False
        elif whole is None and params.get("apply_set"):
            whole = True
        definition = params.get("resource_definition")
        if definition == "" and params.get("kind") and params.get("name"):
            definition = None
        return cls(
            definition=definition,
            src=params.get("src"),
            api_version=params.get("api_version") or "v1",
            kind=params.get("kind") or "",
            name=params.get("name") or "",
            namespace=params.get("namespace") or "",
            generate_name=params.get("generate_name") or "",
            selector=Selector(params.get("label_selectors") or ()),
            whole=whole,
            by_apply=bool(params.get("apply")),
            append_hash=bool(params.get("append_hash")),
            patches=params.get("patches") or [],
        )


@dataclass(frozen=True)
class GiveUp:
    seconds: int  # 0: never
    name: str  # by which the user sets it; empty in a role that has no variable for it

    @classmethod
    def of(cls, params: Params) -> GiveUp:
        seconds, name = params.get("give_up_after"), params.get("_give_up_name", "give_up_after")
        _refuse(seconds is not None and seconds < 1, f"{name} is less than a second. Give 1 or more, or leave it out.")
        return cls(seconds or 0, name)


@dataclass(frozen=True)
class RunOptions:
    timeout: int
    concurrency: int
    wait: bool
    fail_fast: bool
    keep_going: bool
    give_up: GiveUp

    @classmethod
    def of(cls, params: Params) -> RunOptions:
        timeout, concurrency = params["wait_timeout"], params["concurrency"]
        _refuse(timeout is None or timeout < 0, "wait_timeout is not a number of seconds. Give 0 or more.")
        _refuse(
            not 1 <= (concurrency or 0) <= MAX_CONCURRENCY, f"concurrency is out of range. Give 1 to {MAX_CONCURRENCY}."
        )
        keep_going = bool(params.get("continue_on_error"))
        return cls(
            timeout=timeout,
            concurrency=concurrency,
            wait=params.get("wait") is not False,
            fail_fast=params.get("fail_fast") is not False and not keep_going,
            keep_going=keep_going,
            give_up=GiveUp.of(params),
        )


@dataclass(frozen=True)
class WriteOptions:
    state: str = "present"
    check_mode: bool = False
    manager: str = ""
    on_conflict: str = "auto"
    preserve: list[Object] = field(default_factory=list)
    replace: bool = False
    merge_types: tuple[str, ...] = _MERGE_TYPES
    recreate: bool = False
    recreate_kinds: tuple[str, ...] = ()
    sync_waves: bool = False
    apply_set: str = ""
    prune: bool = False
    prune_kinds: tuple[str, ...] = ()
    delete_all: bool = False
    delete_options: Object = field(default_factory=dict)
    validate_first: bool = False
    unknown_fields: str = "default"  # "refuse", "drop", or "default": whole documents refuse them, patches drop them
    verbatim: bool = False  # a write that the server refuses is not tried in another form
    rehearse: bool = False
    restart_on_change: bool = False
    rollback: bool = False

    def may_recreate(self, ref: Ref) -> bool:
        return self.recreate or any(map(ref.is_a, self.recreate_kinds))

    @property
    def patch_manager(self) -> str:
        return f"{self.manager}-patch"

    @property
    def inline_manager(self) -> str:
        """Of an inline `apply: true` to an object that a file or template has declared."""
        return f"{self.manager}-inline"

    @property
    def own_managers(self) -> tuple[str, ...]:
        return self.manager, self.patch_manager, self.inline_manager

    @classmethod
    def of(cls, params: Params, check_mode: bool) -> WriteOptions:
        _check_combinations(params)
        manager = dig(params.get("server_side_apply"), "field_manager") or params["field_manager"] or ""
        _refuse(
            not (0 < len(manager) <= 120 and manager.isprintable()),
            "field_manager needs 1 to 120 printable characters.",
        )
        validate = params.get("validate")
        return cls(
            state=params["state"] or "present",
            check_mode=check_mode,
            manager=manager,
            on_conflict=_conflict_policy(params),
            preserve=params.get("preserve") or [],
            replace=bool(params.get("force") and not params.get("apply")),
            merge_types=tuple(params.get("merge_type") or _MERGE_TYPES),
            recreate=bool(params.get("recreate")),
            recreate_kinds=tuple(params.get("recreate_kinds") or ()),
            sync_waves=bool(params.get("sync_waves")),
            apply_set=params.get("apply_set") or "",
            prune=bool(params.get("prune")),
            prune_kinds=tuple(params.get("prune_kinds") or ()),
            delete_all=bool(params.get("delete_all")),
            delete_options=_without_unset(params.get("delete_options") or {}),
            validate_first=bool(validate and validate["fail_on_error"]),
            unknown_fields=_unknown_fields_policy(validate),
            rehearse=bool(params.get("rehearse")),
            restart_on_change=bool(params.get("restart_on_change")),
            rollback=bool(params.get("rollback")),
        )


@dataclass(frozen=True)
class ReportOptions:
    diff: bool
    return_objects: bool
    reveal_secrets: bool
    hidden_fields: tuple[paths.Path, ...]
    explicit_apply: bool
    check_mode: bool = False
    hide_values: bool = False
    all_causes: bool = False

    @classmethod
    def of(cls, call: Invocation) -> ReportOptions:
        params = call.params
        return cls(
            diff=call.diff,
            return_objects=bool(params.get("return_objects")),
            reveal_secrets=bool(params.get("reveal_secrets")),
            hidden_fields=tuple(map(paths.parse, params.get("hidden_fields") or ())),
            explicit_apply=bool(params.get("apply")),
            check_mode=call.check_mode,
            hide_values=bool(call.env.get(HIDE_VALUES)),
            all_causes=bool(params.get("_all_causes")),
        )


def _refuse(wrong: object, message: str) -> None:
    if wrong:
        raise ConvoyError(message)


def _check_combinations(params: Params) -> None:
    name = params.get("apply_set")
    _refuse(
        params.get("merge_type") and params.get("apply"), "merge_type is for patches and apply: true is not. Give one."
    )
    _refuse(params.get("prune") and not name, "prune needs apply_set, which names what may be pruned. Add it.")
    _refuse(
        params.get("rollback") and params.get("continue_on_error"),
        "rollback undoes a task that fails, and with continue_on_error none does. Drop one.",
    )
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


def _unknown_fields_policy(validate: Object | None) -> str:
    if not validate:
        return "default"
    return "refuse" if validate["fail_on_error"] and validate["strict"] else "drop"


def _without_unset(options: Object) -> Object:
    """Ansible fills in None for each suboption that was left out."""
    given = {}
    for name, value in options.items():
        if value is not None:
            given[name] = _without_unset(value) if isinstance(value, dict) else value
    return given
