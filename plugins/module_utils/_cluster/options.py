"""The connection options of kubernetes.core, and the K8S_AUTH_* variables behind them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

CONNECTION_SPEC: dict[str, dict[str, Any]] = {
    "kubeconfig": {"type": "raw"},
    "context": {"type": "str"},
    "host": {"type": "str"},
    "api_key": {"type": "str", "no_log": True},
    "username": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "validate_certs": {"type": "bool", "aliases": ["verify_ssl"]},
    "ca_cert": {"type": "path", "aliases": ["ssl_ca_cert"]},
    "client_cert": {"type": "path", "aliases": ["cert_file"]},
    "client_key": {"type": "path", "aliases": ["key_file"]},
    "proxy": {"type": "str"},
    "no_proxy": {"type": "str"},
    "proxy_headers": {
        "type": "dict",
        "options": {
            "proxy_basic_auth": {"type": "str", "no_log": True},
            "basic_auth": {"type": "str", "no_log": True},
            "user_agent": {"type": "str"},
        },
    },
    "persist_config": {"type": "bool"},
    "impersonate_user": {"type": "str"},
    "impersonate_groups": {"type": "list", "elements": "str"},
}


def with_environment(params: Mapping[str, Any], env: Mapping[str, str]) -> dict[str, Any]:
    """The options that are set, each from the task or else from its variable."""
    return _set_options(params, env, CONNECTION_SPEC, "K8S_AUTH_")


def _set_options(
    params: Mapping[str, Any], env: Mapping[str, str], spec: Mapping[str, Any], prefix: str
) -> dict[str, Any]:
    found = {}
    for name, option in spec.items():
        value = params.get(name)
        if "options" in option:
            value = _set_options(value or {}, env, option["options"], f"{prefix}{name.upper()}_")
        elif value in (None, ""):
            variables = (prefix + spelling.upper() for spelling in (name, *option.get("aliases", ())))
            value = next((_typed(env[v], option["type"]) for v in variables if env.get(v)), None)
        if value not in (None, {}, []):
            found[name] = value
    return found


def _typed(text: str, kind: str) -> Any:
    if kind == "bool":
        return text.lower() not in ("0", "false", "no")
    return [part.strip() for part in text.split(",")] if kind == "list" else text
