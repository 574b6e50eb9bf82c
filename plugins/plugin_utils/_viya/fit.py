"""The result of comparing a build with the live Viya: patches that keep live values, and findings for the user."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils._base.findings import Finding
from ...module_utils._base.objects import Object
from .recipe import patch


@dataclass(repr=False)
class Fit:
    patches: list[Object] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def key_of(obj: Object) -> tuple[str, str]:
    return obj["kind"], obj["metadata"]["name"]


def name_of(obj: Object) -> str:
    return " ".join(key_of(obj))


def keeping(obj: Object, operations: list[Object]) -> Object:
    """The transformer that keeps live values in an object."""
    kind, name = key_of(obj)
    return patch(f"as-found-{kind}-{name}".lower(), {"kind": kind, "name": name}, *operations)
