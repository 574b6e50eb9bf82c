"""Carries a play's module_defaults for kubernetes.core over to our tasks.

Ansible gives them only to kubernetes.core's own modules. A renamed task would lose its kubeconfig
without a word, and then work on whichever cluster is current.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ...module_utils._cluster.options import CONNECTION_SPEC
from .validation import real_names

_COLLECTIONS = ("", "kubernetes.core.", "community.kubernetes.", "ansible.builtin.", "ansible.legacy.")
_GROUPS = tuple(f"group/{collection}k8s" for collection in _COLLECTIONS)
_MODULES = tuple(f"{collection}k8s" for collection in _COLLECTIONS)
_NAMES = real_names(CONNECTION_SPEC)
_NAMES["namespace"] = "namespace"  # the wrong namespace is as bad as the wrong cluster


def default_layers(module_defaults: Any) -> Iterator[Any]:
    """Still untemplated, and weakest first. As in Ansible, an inner block's entry replaces an outer one's."""
    merged: dict[str, Any] = {}
    for layer in module_defaults if isinstance(module_defaults, list) else [module_defaults or {}]:
        merged.update(layer)
    return (merged[key] for key in (*_GROUPS, *_MODULES) if key in merged)


def connection_part(defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {_NAMES[name]: value for name, value in defaults.items() if name in _NAMES}


def left_behind(defaults: Mapping[str, Any], spec: Mapping[str, Any], given: Collection[str]) -> list[str]:
    """The other options, which would have had an effect on the task before its rename."""
    real = real_names(spec)
    return [
        name
        for name, value in defaults.items()
        if name in real and name not in _NAMES and real[name] not in given and value != spec[real[name]].get("default")
    ]
