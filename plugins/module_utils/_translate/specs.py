"""The argument specs of the batch modules, as plain data that module and action plugin share."""

from __future__ import annotations

from typing import Any

from .._cluster.options import CONNECTION_SPEC

Spec = dict[str, Any]

_INPUT: Spec = {
    "resource_definition": {"type": "raw", "aliases": ["definition", "inline"]},
    "src": {"type": "raw"},
    "remote_src": {"type": "bool"},
    "template": {"type": "raw"},
    "api_version": {"type": "str", "default": "v1", "aliases": ["api", "version"]},
    "kind": {"type": "str"},
    "name": {"type": "str"},
    "namespace": {"type": "str"},
    "label_selectors": {"type": "list", "elements": "str"},
    "concurrency": {"type": "int", "default": 16},
    "return_objects": {"type": "bool", "default": False},
    "reveal_secrets": {"type": "bool", "default": False},
    "hidden_fields": {"type": "list", "elements": "str"},
}

_WAIT: Spec = {
    "wait_timeout": {"type": "int", "default": 300},
    "give_up_after": {"type": "int"},
    "wait_sleep": {"type": "int", "default": 5},
    "wait_condition": {
        "type": "dict",
        "options": {"type": {"type": "str"}, "status": {"type": "raw", "default": True}, "reason": {"type": "str"}},
    },
    "wait_rules": {
        "type": "list",
        "elements": "dict",
        "options": {
            "kind": {"type": "str", "required": True},
            "name": {"type": "str"},
            "ready": {"type": "raw"},
            "failed": {"type": "raw"},
            "message": {"type": "str"},
        },
    },
    "fail_fast": {"type": "bool", "default": True},
}

_WRITE: Spec = {
    "state": {"type": "str", "default": "present", "choices": ["present", "absent", "patched"]},
    "wait": {"type": "bool", "default": True},
    "apply": {"type": "bool"},
    "force": {"type": "bool", "default": False},
    "merge_type": {"type": "list", "elements": "str", "choices": ["strategic-merge", "merge"]},
    "server_side_apply": {
        "type": "dict",
        "options": {"field_manager": {"type": "str"}, "force_conflicts": {"type": "bool"}},
    },
    "field_manager": {"type": "str", "default": "convoy"},
    "on_conflict": {"type": "str", "default": "auto", "choices": ["auto", "take", "keep", "fail"]},
    "force_conflicts": {"type": "bool"},
    "preserve": {
        "type": "list",
        "elements": "dict",
        "options": {
            "kind": {"type": "str", "required": True},
            "path": {"type": "str", "required": True},
            "name": {"type": "str"},
        },
    },
    "recreate": {"type": "bool", "default": False},
    "recreate_kinds": {"type": "list", "elements": "str"},
    "rehearse": {"type": "bool"},
    "restart_on_change": {"type": "bool"},
    "rollback": {"type": "bool", "default": False},
    "patches": {
        "type": "list",
        "elements": "dict",
        "options": {
            "kind": {"type": "str", "required": True},
            "name": {"type": "str"},
            "patch": {"type": "raw", "required": True},
        },
    },
    "sync_waves": {"type": "bool"},
    "apply_set": {"type": "str"},
    "prune": {"type": "bool", "default": False},
    "prune_kinds": {"type": "list", "elements": "str"},
    "generate_name": {"type": "str"},
    "append_hash": {"type": "bool", "default": False},
    "delete_all": {"type": "bool", "default": False, "aliases": ["all"]},
    "delete_options": {
        "type": "dict",
        "options": {
            "propagationPolicy": {"type": "str", "choices": ["Foreground", "Background", "Orphan"]},
            "gracePeriodSeconds": {"type": "int"},
            "preconditions": {"type": "dict", "options": {"resourceVersion": {"type": "str"}, "uid": {"type": "str"}}},
        },
    },
    "continue_on_error": {"type": "bool", "default": False},
    "validate": {
        "type": "dict",
        "options": {
            "fail_on_error": {"type": "bool"},
            "version": {"type": "str"},
            "strict": {"type": "bool", "default": True},
        },
    },
}

APPLY_SPEC: Spec = {**CONNECTION_SPEC, **_INPUT, **_WAIT, **_WRITE}
WAIT_SPEC: Spec = {**CONNECTION_SPEC, **_INPUT, **_WAIT, "kinds": {"type": "list", "elements": "str"}}

DRIFT = ["correct", "fail", "warn", "ignore"]

_STATE = {"type": "str", "default": "present", "choices": ["present", "absent"]}
RELEASE_SPEC: Spec = {
    "name": {"type": "str", "required": True},
    "namespace": {"type": "str"},
    "chart": {"type": "str"},
    "repo": {"type": "str"},
    "version": {"type": "raw"},
    "values": {"type": "dict"},
    "values_files": {"type": "list", "elements": "raw"},
    "values_templates": {"type": "list", "elements": "raw"},
    "create_only": {
        "type": "list",
        "elements": "dict",
        "options": {"kind": {"type": "str", "required": True}, "name": {"type": "str"}},
    },
    "test": {"type": "bool", "default": False},
    "create_namespace": {"type": "bool", "default": False},
    "needs": {"type": "list", "elements": "str"},
    "state": _STATE,
    "labels": {"type": "dict"},
    "plain_http": {"type": "bool", "default": False},
    "repo_username": {"type": "str"},
    "repo_password": {"type": "str", "no_log": True},
    "pass_credentials": {"type": "bool", "default": False, "no_log": False},
    "dependency_update": {"type": "bool", "default": False},
    "take_ownership": {"type": "bool", "default": False},
    "skip_crds": {"type": "bool", "default": False},
    "upgrade_crds": {"type": "bool"},
    "disable_hook": {"type": "bool", "default": False},
    "wait_before_hooks": {"type": "bool"},
    "post_renderer": {"type": "str"},
    "history_max": {"type": "int"},
    "drift": {"type": "str", "choices": DRIFT},
}

HELM_SPEC: Spec = {
    **CONNECTION_SPEC,
    **{name: WAIT_SPEC[name] for name in ("wait_timeout", "give_up_after", "wait_rules", "concurrency")},
    "releases": {"type": "list", "elements": "dict", "required": True, "options": RELEASE_SPEC},
    "namespace": {"type": "str"},
    "state": _STATE,
    "wait": {"type": "bool", "default": True},
    "on_conflict": {"type": "str", "default": "auto", "choices": ["auto", "take", "fail"]},
    "drift": {"type": "str", "default": "correct", "choices": DRIFT},
    "upgrade_crds": {"type": "bool", "default": True},
    "rehearse": {"type": "bool"},
    "restart_on_change": {"type": "bool"},
    "prune_kinds": {"type": "list", "elements": "str"},
    "rollback": {"type": "bool", "default": False},
    "rollback_despite": {"type": "list", "elements": "str"},
    "reveal_values": {"type": "bool", "default": False},
    "binary_path": {"type": "str", "default": "helm"},
}

MANIFEST_KEYS: Spec = {
    "definition": {"type": "raw"},
    **{name: APPLY_SPEC[name] for name in ("src", "template", "remote_src", "patches")},
}
PART_SPEC: Spec = {**RELEASE_SPEC, **MANIFEST_KEYS, "wait_timeout": {"type": "int"}}
STACK_SPEC: Spec = {
    **{name: option for name, option in HELM_SPEC.items() if name != "releases"},
    **{
        name: APPLY_SPEC[name]
        for name in ("fail_fast", "field_manager", "preserve", "prune", "recreate", "recreate_kinds", "sync_waves")
    },
    "name": {"type": "str", "required": True},
    "parts": {"type": "list", "elements": "dict", "options": PART_SPEC},
    "only": {"type": "list", "elements": "str"},
    "expect_plan": {"type": "str"},
    "record": {"type": "dict"},
    "wait_timeout": {"type": "int"},
}
FINDINGS = ["unready", "drift", "stale", "unchecked"]
STACK_INFO_SPEC: Spec = {
    **CONNECTION_SPEC,
    **{name: WAIT_SPEC[name] for name in ("name", "namespace", "wait_rules", "concurrency")},
    "all_namespaces": {"type": "bool", "default": False},
    "fail_on": {"type": "list", "elements": "str", "choices": FINDINGS},
    "timeout": {"type": "int", "default": 300},
}
