"""Finds the kinds in a manifest that the cluster does not serve, before Helm trips over them."""

from __future__ import annotations

from .._base.errors import ConvoyError
from .._base.objects import Object
from .._base.reasons import Reason
from .._base.words import some
from .._engine import Desired
from .._kube.kinds import is_builtin
from .context import ReleaseContext
from .revisions import InstalledRelease


def require_readable(context: ReleaseContext, installed: InstalledRelease, crds: list[Object]) -> None:
    """Helm starts from the installed manifest, and gives up if the cluster does not know all its kinds."""
    unserved, release, revision = _unserved(context, installed.objects, crds), context.release, installed.revision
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


def require_served(context: ReleaseContext, objects: list[Object], crds: list[Object]) -> None:
    """For a manifest that is to be written. In check mode a CRD may be one that an earlier step would have brought."""
    unserved, release = _unserved(context, objects, crds), context.release
    gone = [item for item in unserved if is_builtin(item.ref)]
    if gone:
        instead = context.task.cluster.discovery.alternative(gone[0].api_version, gone[0].ref.kind)
        raise ConvoyError(
            f"The chart of Release {release} has {_described(gone)}, which this cluster does not serve.{instead}",
            "Choose a version of the chart, or values, that fit this Kubernetes.",
            Reason.NOT_SERVED,
        )
    if unserved and context.check_mode and not release.needs:
        context.warn(f"Release {release} has {_described(unserved)}. It fails unless the CRD is installed before it.")


def _unserved(context: ReleaseContext, objects: list[Object], crds: list[Object]) -> list[Desired]:
    return [desired for desired in context.placed(objects, crds) if desired.resource is None]


def _described(unserved: list[Desired]) -> str:
    return some((f"{one.ref.kind} {one.ref.name} in {one.api_version}" for one in unserved), 2)
