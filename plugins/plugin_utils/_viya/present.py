"""What a cluster has of a Viya, before anything is written."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, dig
from ...module_utils._base.words import some
from ...module_utils._base.yaml_writer import dump
from ...module_utils._cluster import reads
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._cluster.discovery import Resource
from ...module_utils._kube.kinds import CONFIG_MAPS, DEPLOYMENTS, NAMESPACES, SECRETS, SERVICES
from .._live import class_users
from .._settings.model import Settings
from .._versions.minors import parse_minor
from . import earlier_files, installed, operator
from .generations import Generations
from .recipe import CAS, generator
from .side_files import REGISTRY_ACCESS


@dataclass(repr=False)
class Present:
    """With DEPLOY false, nothing is known."""

    minor: int = 0
    has_namespace: bool = False
    release: installed.ViyaBuild | None = None
    sas_deployment: Object | None = None
    frozen: dict[str, str] = field(default_factory=dict)
    objects: list[Object] = field(default_factory=list)  # those with something that a default must not change
    files: dict[str, bytes] = field(default_factory=dict)  # that it was built from, by path in the deploy folder

    @property
    def has_viya(self) -> bool:
        return bool(self.release or self.sas_deployment)


def look(cluster: Cluster, settings: Settings) -> Present:
    namespace = settings.NAMESPACE
    found = installed.sas_deployments(cluster, namespace)
    if len(found) > 1:
        names = some([obj["metadata"]["name"] for obj in found])
        raise ConvoyError(f"The namespace {namespace} has several SASDeployments: {names}.", "Keep one.")
    return Present(
        parse_minor(cluster.client.version),
        cluster.client.find(NAMESPACES.path(name=namespace)) is not None,
        installed.installed_release(cluster, namespace),
        found[0] if found else None,
        installed.frozen_storage(cluster, namespace),
    )


def look_closely(cluster: Cluster, settings: Settings) -> Present:
    """With all that a new build has to fit."""
    present, namespace = look(cluster, settings), settings.NAMESPACE
    present.objects = [*class_users.claimants(cluster, namespace), *exposable(cluster, namespace)]
    if build_info := cluster.client.find(CONFIG_MAPS.path(namespace, installed.BUILD_INFO)):
        present.objects.append(build_info)
    if present.sas_deployment:
        content = dig(present.sas_deployment, "spec", "userContent", "files") or {}
        present.files = earlier_files.in_use({path: str(text).encode() for path, text in content.items()})
    if present.has_viya and not present.files:
        present.files = {**earlier_files.in_folder(settings), **_as_built(cluster, namespace)}
    if settings.viya_method == "operator":
        present.files |= _operators_login(cluster, settings)
    return present


def exposable(cluster: Cluster, namespace: str) -> list[Object]:
    """The objects that may be a load balancer, or have the template of one."""
    cas = cluster.discovery.find_in_group(CAS["group"], CAS["kind"])
    services = reads.list_all(cluster.client, SERVICES, namespace)
    if cas is None:
        return services
    return [*services, *reads.list_all(cluster.client, cas, namespace)]


def _as_built(cluster: Cluster, namespace: str) -> dict[str, bytes]:
    """Without a SASDeployment, these two are read back from what they became, since the folder may be another."""
    files, generations = {}, Generations(cluster, namespace)

    def in_use(resource: Resource, stem: str) -> Object | None:
        return next(reversed(generations.read(resource, stem)), None)

    if login := _login_in(in_use(SECRETS, "sas-image-pull-secrets")):
        files[REGISTRY_ACCESS] = login
    if data := dig(in_use(CONFIG_MAPS, earlier_files.CERTFRAME_CONFIG), "data"):
        literals = {key: data[key] for key in earlier_files.CERTFRAME_KEYS if key in data}
        files[earlier_files.CERTFRAME] = dump(
            generator("ConfigMap", earlier_files.CERTFRAME_CONFIG, literals=literals)
        ).encode()
    return files


def _operators_login(cluster: Cluster, settings: Settings) -> dict[str, bytes]:
    namespace = settings.operator_namespace
    live = cluster.client.find(DEPLOYMENTS.path(namespace, operator.NAME))
    for named in dig(live, "spec", "template", "spec", "imagePullSecrets") or ():
        if login := _login_in(cluster.client.find(SECRETS.path(namespace, named.get("name", "none")))):
            return {earlier_files.OPERATOR_ACCESS: login}
    return {}


def _login_in(secret: Object | None) -> bytes:
    return base64.b64decode(dig(secret, "data", ".dockerconfigjson") or "")
