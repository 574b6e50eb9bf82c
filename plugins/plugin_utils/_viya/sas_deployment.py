"""The SASDeployment and its Secrets, and deploying them through the operator."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.deadline import Deadline
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, dig, merge, new_object
from ...module_utils._engine import Policy
from ...module_utils._kube.kinds import SAS_CHECKSUM, SAS_GROUP
from ...module_utils._kube.sas_operator import state_of
from .._runs import Run
from .kustomization import Kustomization
from .order import Entitlement
from .readiness import limits
from .recipe import Recipe
from .side_files import registry_access

USUAL_NAME = "sas-viya"
_MAX_BYTES = 1_000_000  # etcd stores 1.5 MB, with the field list and the status
_TAKING = Policy(on_conflict="take")


def objects_for(
    r: Recipe, composed: Kustomization, entitlement: Entitlement, name: str, annotations: Object
) -> list[Object]:
    """The SASDeployment comes last."""
    keys = {"license": r.licence, "cert": entitlement.client, "cacert": entitlement.authority}

    def from_secret(key: str) -> Object:
        return {"secretKeyRef": {"name": name, "key": key}}

    spec = {
        "cadenceName": r.assets.cadence,
        "cadenceVersion": r.assets.version,
        "cadenceRelease": r.assets.build,
        "imageRegistry": r.settings.V4_CFG_CR_HOST,
        "license": from_secret("license"),
        "clientCertificate": from_secret("cert"),
        "caCertificate": from_secret("cacert"),
        "userContent": {"files": _as_text(composed.files)},
    }
    if warehouse := r.settings.V4_CFG_REPOSITORY_WAREHOUSE:
        spec["repositoryWarehouse"] = {"url": warehouse}
    secrets = [new_object("v1", "Secret", name, stringData=keys)]
    if r.settings.V4_CFG_CR_USER:
        login = {".dockerconfigjson": registry_access(r.settings)}
        secrets.append(
            new_object(
                "v1", "Secret", "sas-orchestration-secret", type="kubernetes.io/dockerconfigjson", stringData=login
            )
        )
    annotations = {**annotations, **r.settings.viya_deployment_annotations}
    meta = {"annotations": annotations} if annotations else {}
    return [*secrets, new_object(f"{SAS_GROUP}/v1alpha1", "SASDeployment", name, meta, spec=spec)]


def _as_text(files: dict[str, bytes]) -> dict[str, str]:
    instead = "or use viya_method: apply"
    if sum(map(len, files.values())) > _MAX_BYTES:
        largest = max(files, key=lambda path: len(files[path]))
        raise ConvoyError(
            f"site-config exceeds the 1 MB that a SASDeployment holds; the largest file is {largest}.",
            f"Shrink it, {instead}.",
        )
    texts = {}
    for path, data in sorted(files.items()):
        try:
            texts[path] = data.decode()
        except UnicodeError:
            raise ConvoyError(
                f"{path} is not UTF-8 text, and a SASDeployment holds nothing else.", f"Convert it, {instead}."
            ) from None
    return texts


def in_order(objects: list[Object]) -> list[Object]:
    """Of sasdeployment.yaml, which a task of the user's may have edited: the SASDeployment last."""
    found = [obj for obj in objects if obj["kind"] == "SASDeployment"]
    if len(found) != 1:
        problem = f"sasdeployment.yaml in the deploy folder holds {len(found)} SASDeployments, not one."
        raise ConvoyError(problem, "Run the step viya_build.")
    return [*(obj for obj in objects if obj not in found), *found]


def is_settled(wanted: Object, live: Object | None) -> bool:
    """Whether the operator has deployed just this, and so will not run."""
    return live is not None and merge(live["spec"], wanted["spec"]) == live["spec"] and state_of(live) != "FAILED"


def deploy(run: Run, objects: list[Object], live: Object | None, deadline: Deadline) -> None:
    *secrets, wanted = objects
    namespace = run.settings.NAMESPACE
    renewed = run.apply("The order's Secrets", secrets, namespace, policy=_TAKING).changed
    if live and (renewed or state_of(live) == "FAILED") and not _starts_a_run(run, wanted, live):
        annotations = {**(dig(wanted, "metadata", "annotations") or {}), SAS_CHECKSUM: ""}
        nudge = new_object(
            wanted["apiVersion"], wanted["kind"], wanted["metadata"]["name"], {"annotations": annotations}
        )
        quiet = replace(run, warnings=[])  # that the operator writes its checksum back is just what is meant
        quiet.patch("A new run of the operator", [nudge], namespace, limits(run, deadline))
    run.apply("The SASDeployment", [wanted], namespace, limits(run, deadline), _TAKING)


def _starts_a_run(run: Run, wanted: Object, live: Object) -> bool:
    """A new spec does. Only a dry run tells a key that we drop from one that someone else has added."""
    trial, namespace = run.aside(check_mode=True), run.settings.NAMESPACE
    return (
        live["spec"] != wanted["spec"] and trial.apply("The SASDeployment", [wanted], namespace, policy=_TAKING).changed
    )
