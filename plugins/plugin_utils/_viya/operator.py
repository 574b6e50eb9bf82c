"""SAS's deployment operator: built from the assets, and never put over a newer one."""

from __future__ import annotations

import posixpath
import re

from ...module_utils._base.objects import Object, dig, new_object
from ...module_utils._base.yaml_writer import dump
from ...module_utils._engine import Input, Options
from ...module_utils._kube.kinds import DEPLOYMENTS
from .._live.site import OPERATOR
from .._runs import Run
from .._settings.model import Settings
from . import earlier_files, generated, kustomization, manifest
from .earlier_files import OPERATOR_ACCESS
from .recipe import Recipe, add
from .side_files import registry_access

NAME = OPERATOR
_EXAMPLE = "examples/deployment-operator/deploy/"
_PULL_SECRET = "site-image-pull-secret"
_MANIFEST = "SASDeploymentOperator.yaml"


def operator_files(r: Recipe) -> tuple[dict[str, bytes], str]:
    """Its folder, by path in the deploy folder, and its manifest."""
    settings = r.settings
    files = {path.removeprefix(_EXAMPLE): data for path, data in r.assets.files.items() if path.startswith(_EXAMPLE)}
    files["site-config/transformer.yaml"] = (
        r.assets.text(f"{_EXAMPLE}site-config/transformer.yaml")
        .replace("{{ NAME-OF-NAMESPACE }}", settings.operator_namespace)
        .replace("{{ NAME-OF-CLUSTERROLEBINDING }}", settings.V4_DEPLOYMENT_OPERATOR_CRB)
        .encode()
    )
    transformers = ["transformer"]
    if settings.mirrored:
        transformers.append("mirror")
    if settings.V4_DEPLOYMENT_OPERATOR_SCOPE == "cluster":
        transformers.append("cluster-wide-transformer")
    head: Object = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": ["operator-base"],
        "transformers": [f"site-config/{name}.yaml" for name in transformers],
    }
    if settings.mirrored:
        files["site-config/mirror.yaml"] = generated.mirror(r).encode()
    if r.settings.V4_CFG_CR_USER:
        login = registry_access(settings).encode()
        kept = earlier_files.kept({OPERATOR_ACCESS: login}, r.earlier)
        files["site-config/cr_access.json"] = kept.get(OPERATOR_ACCESS, login)
        source = [".dockerconfigjson=site-config/cr_access.json"]
        head["secretGenerator"] = [{"name": _PULL_SECRET, "type": "kubernetes.io/dockerconfigjson", "files": source}]
        uses_it = dump([add("/spec/template/spec/imagePullSecrets", [{"name": _PULL_SECRET}])])
        head["patches"] = [{"target": {"kind": "Deployment", "name": NAME}, "patch": uses_it}]
    files["kustomization.yaml"] = dump(head).encode()
    built = kustomization.build(r, files, "the deployment operator")
    files[_MANIFEST] = built.encode()
    return {f"{_folder(settings)}/{path}": data for path, data in files.items()}, built


def _folder(settings: Settings) -> str:
    return f"operator-deploy-{'clusterwide' if settings.V4_DEPLOYMENT_OPERATOR_SCOPE == 'cluster' else 'namespace'}"


def manifest_file(settings: Settings) -> str:
    return f"{_folder(settings)}/{_MANIFEST}"


def install(run: Run, objects: list[Object], options: Options) -> None:
    namespace = run.settings.operator_namespace
    with run.cluster() as cluster:
        live = cluster.client.find(DEPLOYMENTS.path(namespace, NAME))
    if stays(run.settings, live, deployment_in(objects)):
        named = new_object("apps/v1", "Deployment", NAME)
        run.wait("The operator, which is newer and stays", Input(named, namespace=namespace), options)
        return
    objects = [new_object("v1", "Namespace", namespace), *manifest.without_outdated_crds(run, objects)]
    run.apply("The operator", objects, namespace, options)


def deployment_in(objects: list[Object]) -> Object | None:
    return next((obj for obj in objects if (obj["kind"], obj["metadata"]["name"]) == ("Deployment", NAME)), None)


def stays(settings: Settings, live: Object | None, ours: Object | None) -> bool:
    """A shared one that is newer serves another Viya too."""
    return settings.operator_namespace != settings.NAMESPACE and _version(live) > _version(ours)


def _version(deployment: Object | None) -> list[int]:
    """From its image's tag, which is there whoever installed it."""
    containers = dig(deployment, "spec", "template", "spec", "containers") or [{}]
    image, _at, _digest = containers[0].get("image", "").partition("@")
    _name, _colon, tag = posixpath.basename(image).partition(":")  # the registry before it may have a port
    return [int(number) for number in re.findall(r"\d+", tag)]
