"""Finds the kinds in a manifest that the cluster does not serve, before Helm trips over them."""

from __future__ import annotations

from .._base.errors import ConvoyError
from .._base.objects import Object, ref_of
from .._base.reasons import Reason
from .._base.words import some
from .._batch.kinds import CRD, is_builtin
from .._batch.model import Item
from .._cluster.discovery import defined_by
from .revisions import InstalledRelease
from .scene import Scene


def require_readable(scene: Scene, installed: InstalledRelease, crds: list[Object]) -> None:
    """Helm starts from the installed manifest, and gives up if the cluster does not know all its kinds."""
    unserved, release, revision = _unserved(scene, installed.objects, crds), scene.release, installed.revision
    if not unserved:
        return
    where = f"--namespace {release.namespace}"
    forget = f"`kubectl delete {revision.store.plural} {where} --selector owner=helm,name={release.name}`"
    if release.absent:
        objects_first = f"`helm get manifest {release.name} {where} | kubectl delete {where} --filename -`"
        step = f"Delete its objects with {objects_first}, which will complain of that kind, and then run {forget}."
    else:
        step = (
            f"Make Helm forget it with {forget}: the next run then installs it over its objects, which go on running. "
            "To keep its history, rewrite the revision with Helm's plugin mapkubeapis instead."
        )
    if not all(is_builtin(item.ref) for item in unserved):
        step = f"Install the CustomResourceDefinition again, if it is still wanted. If not: {step}"
    raise ConvoyError(
        f"Helm cannot work on Release {release}: its stored revision {revision.number} has {_described(unserved)}, "
        "which this cluster no longer serves.",
        step,
        Reason.NOT_SERVED,
    )


def require_served(scene: Scene, objects: list[Object], crds: list[Object]) -> None:
    """For a manifest that is to be written. In check mode a CRD may be one that an earlier step would have brought."""
    unserved, release = _unserved(scene, objects, crds), scene.release
    gone = [item for item in unserved if is_builtin(item.ref)]
    if gone:
        instead = scene.cluster.discovery.alternative(gone[0].api_version, gone[0].ref.kind)
        raise ConvoyError(
            f"The chart of Release {release} has {_described(gone)}, which this cluster does not serve.{instead}",
            "Choose a version of the chart, or values, that fit this Kubernetes.",
            Reason.NOT_SERVED,
        )
    if unserved and scene.options.check_mode and not release.after:
        scene.warn(f"Release {release} has {_described(unserved)}. It fails unless the CRD is installed before it.")


def _unserved(scene: Scene, objects: list[Object], crds: list[Object]) -> list[Item]:
    coming: set[tuple[str, str]] = set()
    for crd in crds:
        if ref_of(crd).type == CRD:
            coming.update((resource.api_version, resource.kind) for resource in defined_by(crd))
    return [
        item for item in scene.identified(objects) if not (item.resource or (item.api_version, item.ref.kind) in coming)
    ]


def _described(items: list[Item]) -> str:
    return some((f"{item.ref.kind} {item.ref.name} in {item.api_version}" for item in items), 2)
