"""Fits the classes that the baseline would make to those that exist.

Kubernetes lets nobody change a class's provisioner, parameters, reclaim policy or binding mode. So the live ones stay,
and a variable that asks for others is refused.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...module_utils._base.findings import Finding, failure
from ...module_utils._base.objects import Object, dig, entries, merge
from .._live.releases import Place
from .._settings.model import Settings
from .storage_classes import DEFAULT_CLASS, is_default

SPARED = {"helm.sh/resource-policy": "keep"}  # on an upgrade, Helm looks for this on the live object
_FIXED = ("reclaimPolicy", "volumeBindingMode")
_SERVER, _PATH = "V4_CFG_RWX_FILESTORE_ENDPOINT", "V4_CFG_RWX_FILESTORE_PATH"
# The variables that set a field, after the stem of the class's own. The drivers read keys in any case.
_SUFFIXES = {
    "type": ("VOLUME_TYPE", "DISK_TYPE"),
    "skuname": ("SKU_NAME",),
    "iops": ("IOPS",),
    "iopspergb": ("IOPSPERGB",),
    "diskiopsreadwrite": ("DISKIOPS",),
    "throughput": ("THROUGHPUT",),
    "diskmbpsreadwrite": ("THROUGHPUT",),
    "reclaimpolicy": ("RECLAIM_POLICY",),
}
_SHARES_OF_ANY_EXPORT = ("/pvs", "/ontap")  # viya4-deployment sets these whatever the path is


class ClassSource(NamedTuple):
    """Where the user may have had a say in a class."""

    stem: str  # of the variables of its single fields, if it has any
    variable: str  # the mapping that is merged over it
    override: Object  # that mapping's part for this class


def release_of(live: Object) -> Place | None:
    annotations = dig(live, "metadata", "annotations") or {}
    name = annotations.get("meta.helm.sh/release-name")
    return (annotations.get("meta.helm.sh/release-namespace", ""), name) if name else None


def listed_in(values: Object) -> list[str]:
    """The classes that a chart makes from these values."""
    single = [values["storageClass"]] if dig(values, "storageClass", "create") else []
    return [entry.get("name", "") for entry in (*single, *entries(values, "storageClasses"))]


def is_spared(live: Object) -> bool:
    return SPARED.items() <= (dig(live, "metadata", "annotations") or {}).items()


def as_live(wanted: Object, live: Object, source: ClassSource) -> Object:
    """`wanted` is a manifest, or a class in a chart's values, which has the same fields."""
    kept = dict(wanted)
    if _as_text(wanted.get("parameters")) != _as_text(live.get("parameters")):
        kept["parameters"] = live.get("parameters") or {}
    kept.update({key: live[key] for key in _FIXED if key in wanted and key in live})
    if "mountOptions" not in source.override and ("mountOptions" in wanted or "mountOptions" in live):
        kept["mountOptions"] = live.get("mountOptions") or []
    if is_default(wanted) and not is_default(live) and not is_default(source.override):
        kept = without_default_mark(kept)
    return kept


def without_default_mark(manifest: Object) -> Object:
    annotations = {key: value for key, value in manifest["metadata"]["annotations"].items() if key != DEFAULT_CLASS}
    return {**manifest, "metadata": {**manifest["metadata"], "annotations": annotations}}


def is_as_wanted(wanted: Object, live: Object) -> bool:
    lacking = {"metadata": {"annotations": {}}, "mountOptions": [], "parameters": {}}
    filled = merge(lacking, live)
    return bool(merge(filled, wanted) == filled)


def contradictions(settings: Settings, wanted: Object, live: Object, source: ClassSource) -> Iterator[Finding]:
    name = live["metadata"]["name"]
    theirs = _fixed_fields(live)
    chosen = _fixed_fields(source.override)
    for key, value in _fixed_fields(wanted).items():
        if value == theirs.get(key):
            continue
        variable = source.variable if key in chosen else _chosen_by(settings, source.stem, key, theirs)
        if variable:
            has = f"has {key} {theirs[key]}" if key in theirs else f"has no {key}"
            yield failure(
                f"{settings.named(variable)} asks for {key} {value} in the StorageClass {name}, which {has}. "
                "Kubernetes cannot change that in a class.",
                f"Set the variable back. Or run kubectl delete storageclass {name}, which leaves its volumes as they "
                "are, and the baseline will make it anew.",
            )


def _chosen_by(settings: Settings, stem: str, key: str, live: dict[str, str]) -> str:
    """The variable that the user has set for a field, if any."""
    candidates = [f"{stem}_{suffix}" for suffix in _SUFFIXES.get(key, ())]
    if key == "server":
        candidates = [_SERVER]
    elif key == "share":
        share, export = live.get("share", ""), settings.V4_CFG_RWX_FILESTORE_PATH.rstrip("/")
        fits = share in _SHARES_OF_ANY_EXPORT or f"{share}/".startswith(f"{export}/")
        candidates = [] if fits else [_PATH]
    return next((name for name in candidates if name in settings.given), "")


def _fixed_fields(fields: Object) -> dict[str, str]:
    found = _as_text(fields.get("parameters"))
    found.update({key: str(fields[key]) for key in _FIXED if key in fields})
    return {key.lower(): value for key, value in found.items()}


def _as_text(parameters: object) -> dict[str, str]:
    listed = parameters.items() if isinstance(parameters, dict) else ()
    return {key: str(value) for key, value in listed if value is not None}
