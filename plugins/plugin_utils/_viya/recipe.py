"""All that the kustomization is made from, and the pieces of kustomize's language."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._base.objects import Object, merge, new_object
from ...module_utils._base.yaml_writer import dump
from .._settings.model import Settings
from .._versions.releases import ViyaRelease
from .assets import Assets

CAS = {"group": "viya.sas.com", "version": "v1alpha1", "kind": "CASDeployment"}
DEFAULT_CAS = {**CAS, "labelSelector": "sas.com/cas-server-default"}
CAS_POD = "/spec/controllerTemplate/spec"
_RECORDED = {"default": "default", "cds-postgres": "cds"}


@dataclass(frozen=True, repr=False)
class Recipe:
    settings: Settings
    assets: Assets
    licence: str
    frozen: dict[str, str] = field(default_factory=dict)  # PostgreSQL's storage, as recorded at the first install
    without_claims: tuple[str, ...] = ()  # StatefulSets that have no claim template
    earlier: dict[str, bytes] = field(default_factory=dict)  # the generated files of the Viya that runs
    is_update: bool = False
    as_found: tuple[Object, ...] = ()  # transformers that keep what is live

    @property
    def release(self) -> ViyaRelease:
        return self.settings.table.find(self.assets.version, self.assets.cadence)

    @property
    def storage(self) -> dict[str, str]:
        """Class and access mode cannot change on a volume that exists, so the record beats the variables."""
        return {**self.wanted_storage, **self.frozen}

    @property
    def wanted_storage(self) -> dict[str, str]:
        """What the variables ask of the internal PostgreSQL's volumes, under the keys of the record."""
        wanted = {}
        for role, server in self.settings.servers.items():
            if role not in _RECORDED or not server["internal"]:
                continue
            for volume in ("postgres", "backrest"):
                wanted[f"{_RECORDED[role]}-{volume}-storage-class"] = server[f"{volume}_storage_class"]
                wanted[f"{_RECORDED[role]}-{volume}-access-mode"] = server[f"{volume}_pvc_access_mode"]
        return wanted

    def storage_of(self, role: str, volume: str, what: str) -> str:
        return self.storage[f"{_RECORDED[role]}-{volume}-{what}"]


def generator(kind: str, name: str, behavior: str = "merge", literals: Object | None = None, **fields: Any) -> Object:
    if literals:
        fields["literals"] = [f"{key}={value}" for key, value in literals.items()]
    if behavior:
        fields["behavior"] = behavior
    return new_object("builtin", f"{kind}Generator", name, **fields)


def patch(name: str, target: Object, *operations: Object) -> Object:
    return new_object("builtin", "PatchTransformer", name, target=target, patch=json.dumps(operations, indent=2))


def merge_patch(name: str, target: Object, fields: Object) -> Object:
    body = merge({"kind": target["kind"], "metadata": {"name": "any"}}, fields)
    return {**patch(name, target), "patch": dump(body)}


def add(path: str, value: Any) -> Object:
    """Unlike `replace`, this also works where the assets leave the key out."""
    return {"op": "add", "path": path, "value": value}


def load_balancer(recipe: Recipe) -> tuple[Object, Object]:
    """A Service's annotations and spec. Unless the user says otherwise, it is as private as the ingress's."""
    settings = recipe.settings
    spec = {"type": "LoadBalancer", "loadBalancerSourceRanges": settings.LOADBALANCER_SOURCE_RANGES}
    mode = settings.viya_load_balancer_mode or recipe.settings.V4_CFG_INGRESS_MODE
    return settings.load_balancer_annotations(private=mode == "private"), spec
